/* Stands in for the precompiled header and the console's SDK in a native build of game sources. */
#pragma once
#include <string.h>

typedef float float32;
typedef double float64;

/* The game's Box2D mixes two releases, which spell this differently. */
#define b2_toiBaugarte b2_toiBaumgarte
