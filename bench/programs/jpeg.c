#define STBI_ONLY_JPEG
#define ROUNDS 12
#include "decoding.h"
