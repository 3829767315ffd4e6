#include "game.h"

/* The tutorial overrides this, so it must stay a call. */
__attribute__((noipa)) int paddle_width(void)
{
    return 80;
}

static int clamp(int value, int least, int most)
{
    return value < least ? least : value > most ? most : value;
}

static void serve(Game *game)
{
    game->ball_x = game->paddle_x;
    game->ball_y = PADDLE_TOP - BALL_RADIUS;
    game->speed_x = 3;
    game->speed_y = -4;
}

void game_start(Game *game)
{
    for (int row = 0; row < BRICK_ROWS; row++) {
        game->bricks[row] = (1U << BRICK_COLUMNS) - 1;
    }
    game->paddle_x = SCREEN_WIDTH / 2;
    serve(game);
}

static void hit_bricks(Game *game)
{
    unsigned row = (unsigned)(game->ball_y - WALL_TOP) / BRICK_HEIGHT;
    unsigned brick = 1U << game->ball_x / BRICK_WIDTH, standing = 0;
    if (row < BRICK_ROWS && game->bricks[row] & brick) {
        game->bricks[row] &= ~brick;
        game->speed_y = -game->speed_y;
    }
    for (row = 0; row < BRICK_ROWS; row++) {
        standing |= game->bricks[row];
    }
    if (!standing) {
        game_start(game);
    }
}

void game_step(Game *game, int steering)
{
    int reach = paddle_width() / 2;
    game->paddle_x = clamp(game->paddle_x + steering, reach, SCREEN_WIDTH - reach);

    int x = game->ball_x + game->speed_x;
    game->ball_x = clamp(x, BALL_RADIUS, SCREEN_WIDTH - BALL_RADIUS);
    game->speed_x = game->ball_x == x ? game->speed_x : -game->speed_x;
    game->ball_y += game->speed_y;

    int offset = game->ball_x - game->paddle_x;
    int is_caught = game->speed_y > 0 && game->ball_y + BALL_RADIUS >= PADDLE_TOP &&
                    game->ball_y < PADDLE_TOP + PADDLE_HEIGHT &&
                    clamp(offset, -reach - BALL_RADIUS, reach + BALL_RADIUS) == offset;
    if (is_caught) {
        game->speed_x = 5 * offset / (reach + 1);
    }
    if (is_caught || game->ball_y < BALL_RADIUS) {
        game->speed_y = -game->speed_y;
    }
    if (game->ball_y > SCREEN_HEIGHT + BALL_RADIUS) {
        serve(game);
    }
    hit_bricks(game);
}
