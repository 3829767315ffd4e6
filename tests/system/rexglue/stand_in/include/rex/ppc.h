#pragma once
#include <rex/hook.h>
