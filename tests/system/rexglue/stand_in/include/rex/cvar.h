#pragma once

#define REXCVAR_DECLARE(type, name) type &FLAGS_##name##_storage_()
#define REXCVAR_GET(name) (FLAGS_##name##_storage_())
#define REXCVAR_SET(name, value) (REXCVAR_GET(name) = (value))
