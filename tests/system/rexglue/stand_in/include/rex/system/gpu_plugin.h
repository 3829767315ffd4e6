/* Ports look for this header to tell whether graphics are a plug-in. */
#pragma once
