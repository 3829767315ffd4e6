#define STBI_ONLY_JPEG
#define ROUNDS 16
#include "decoding.h"
