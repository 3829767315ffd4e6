/* A ball, a paddle and a wall of bricks. The left stick or the D-pad steers, and Start quits. */
#include "game.h"

enum { PADDLE_SPEED = 8, STICK_RANGE = 32767, STICK_DEAD_ZONE = 8000 };

static int steering(Pad pad)
{
    if (pad.left_x < -STICK_DEAD_ZONE || pad.left_x > STICK_DEAD_ZONE) {
        return PADDLE_SPEED * pad.left_x / STICK_RANGE;
    }
    return pad.buttons & PAD_LEFT ? -PADDLE_SPEED : pad.buttons & PAD_RIGHT ? PADDLE_SPEED : 0;
}

int main(void)
{
    if (!console_open()) {
        return 1;
    }
    Game game;
    game_start(&game);
    for (Pad pad; !((pad = console_read_pad()).buttons & PAD_START);) {
        game_step(&game, steering(pad));
        game_draw(&game, console_back_buffer());
        console_swap();
    }
    return 0;
}
