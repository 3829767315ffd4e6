#include "game.h"

enum { BALL_COLOUR = 0xFFFFFF, PADDLE_COLOUR = 0x80D0FF, MORTAR = 2 };

/* As much of it as is on the screen. */
static void fill(unsigned *pixels, int left, int top, int width, int height, unsigned colour)
{
    int right = left + width < SCREEN_WIDTH ? left + width : SCREEN_WIDTH;
    int bottom = top + height < SCREEN_HEIGHT ? top + height : SCREEN_HEIGHT;
    for (int y = top > 0 ? top : 0; y < bottom; y++) {
        for (int x = left > 0 ? left : 0; x < right; x++) {
            pixels[y * SCREEN_WIDTH + x] = colour;
        }
    }
}

static void draw_ball(unsigned *pixels, int centre_x, int centre_y)
{
    for (int y = -BALL_RADIUS; y <= BALL_RADIUS; y++) {
        for (int x = -BALL_RADIUS; x <= BALL_RADIUS; x++) {
            if (x * x + y * y <= BALL_RADIUS * (BALL_RADIUS + 1)) {
                fill(pixels, centre_x + x, centre_y + y, 1, 1, BALL_COLOUR);
            }
        }
    }
}

void game_draw(const Game *game, unsigned *pixels)
{
    static const unsigned colours[BRICK_ROWS] = {0xE8503A, 0xF29A2E, 0xF2D43D, 0x5BC25B, 0x4A8FE7};
    for (int y = 0; y < SCREEN_HEIGHT; y++) {
        fill(pixels, 0, y, SCREEN_WIDTH, 1, 0x0A0C20 + 0x010102 * (unsigned)(y / 16));
    }
    for (int row = 0; row < BRICK_ROWS; row++) {
        for (int column = 0; column < BRICK_COLUMNS; column++) {
            if (game->bricks[row] >> column & 1) {
                fill(pixels, column * BRICK_WIDTH + MORTAR, WALL_TOP + row * BRICK_HEIGHT + MORTAR,
                     BRICK_WIDTH - 2 * MORTAR, BRICK_HEIGHT - 2 * MORTAR, colours[row]);
            }
        }
    }
    int width = paddle_width();
    fill(pixels, game->paddle_x - width / 2, PADDLE_TOP, width, PADDLE_HEIGHT, PADDLE_COLOUR);
    draw_ball(pixels, game->ball_x, game->ball_y);
}
