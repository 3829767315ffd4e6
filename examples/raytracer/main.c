/* A ray tracer for the Xbox 360, which needs no C library. */
#include "platform.h"
#include "png.h"
#include "scene.h"
#include "trace.h"

#ifndef WIDTH
#define WIDTH 1280
#endif
#ifndef SAMPLES
#define SAMPLES 12
#endif
#define HEIGHT (WIDTH * 9 / 16)

/* A film-like curve, then gamma. */
static unsigned char develop(float light)
{
    float exposed = light * (2.51f * light + 0.03f) / (light * (2.43f * light + 0.59f) + 0.14f);
    return (unsigned char)(int)(255 * __builtin_sqrtf(clamp(exposed)) + 0.5f);
}

static void draw_row(int row)
{
    static unsigned char pixels[3 * WIDTH];
    const float pixel_size = 2.0f / WIDTH;
    const int height = HEIGHT;
    float y = ((float)height * 0.5f - (float)row) * pixel_size;
    for (int column = 0; column < WIDTH; column++) {
        float x = (float)column * pixel_size - 1;
        Vector light = {0, 0, 0};
        for (int i = 0; i < SAMPLES; i++) {
            light = add(light, trace_sample(x, y, pixel_size));
        }
        light = scale(light, (0.8f - 0.2f * (x * x + y * y)) / SAMPLES);
        pixels[3 * column] = develop(light.x);
        pixels[3 * column + 1] = develop(light.y);
        pixels[3 * column + 2] = develop(light.z);
    }
    png_add_row(pixels, sizeof pixels);
}

static int draw(void)
{
    scene_build();
    png_start(WIDTH, HEIGHT);
    for (int tenth = 1, row = 0; tenth <= 10; tenth++) {
        for (; row < HEIGHT * tenth / 10; row++) {
            draw_row(row);
        }
        platform_print("Traced %d%%\n", 10 * tenth);
    }
    png_finish();
    return platform_close();
}

int main(void)
{
    if (!platform_create() || !draw()) {
        platform_print("Cannot write " PICTURE_NAME "\n", 0);
        return 1;
    }
    return 0;
}
