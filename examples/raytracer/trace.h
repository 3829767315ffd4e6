/* Follows light backwards from the camera. */
#pragma once
#include "vector.h"

/* One estimate of the light at a pixel. The picture is 2 wide and its centre is at 0, 0. */
Vector trace_sample(float x, float y, float pixel_size);
