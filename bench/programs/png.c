#define STBI_ONLY_PNG
#define ROUNDS 6
#include "decoding.h"
