/* Writes the picture that the decoders read, as the JPEG or PNG file that its argument names. With
 * a second argument, it paints another. */
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STB_PERLIN_IMPLEMENTATION
#include <cstring>
#include <stb/stb_image_write.h>
#include <stb/stb_perlin.h>

constexpr int SIZE = 512, CHANNELS = 3, JPEG_QUALITY = 90;

int main(int count, char **arguments)
{
    static unsigned char pixels[SIZE][SIZE][CHANNELS];
    float depth = count > 2 ? 40.5F : 0, grain = count > 2 ? 0.45F : 0.55F;
    for (int y = 0; y < SIZE; y++) {
        for (int x = 0; x < SIZE; x++) {
            for (int channel = 0; channel < CHANNELS; channel++) {
                float cloud = stb_perlin_turbulence_noise3(
                    (float)x / 96, (float)y / 96, depth + (float)channel / 8, 2.0F, grain, 6);
                pixels[y][x][channel] = (unsigned char)(255 * cloud / (0.5F + cloud));
            }
        }
    }
    const char *path = arguments[1];
    return strcmp(strrchr(path, '.'), ".png") == 0
               ? !stbi_write_png(path, SIZE, SIZE, CHANNELS, pixels, 0)
               : !stbi_write_jpg(path, SIZE, SIZE, CHANNELS, pixels, JPEG_QUALITY);
}
