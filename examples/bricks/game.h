/* The rules. Lengths are in pixels, and a position is that of the centre. */
#pragma once
#include "console.h"

enum {
    BRICK_COLUMNS = 10,
    BRICK_ROWS = 5,
    BRICK_WIDTH = SCREEN_WIDTH / BRICK_COLUMNS,
    BRICK_HEIGHT = 20,
    WALL_TOP = 40,
    BALL_RADIUS = 7,
    PADDLE_TOP = 330,
    PADDLE_HEIGHT = 10,
};

typedef struct {
    int paddle_x;
    int ball_x, ball_y, speed_x, speed_y;
    unsigned bricks[BRICK_ROWS]; /* A bit for each that stands */
} Game;

void game_start(Game *game);
/* `steering` is in pixels to the right. */
void game_step(Game *game, int steering);
void game_draw(const Game *game, unsigned *pixels);

int paddle_width(void);
