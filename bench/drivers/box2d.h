/* The Box2D scene, over a World that is either the guest's or a native one. */
#pragma once
#include <vector>

#include "measure.h"

constexpr float GRAVITY = -10.0F;
constexpr float TIME_STEP = 1.0F / 60.0F;
constexpr unsigned VELOCITY_ITERATIONS = 8, POSITION_ITERATIONS = 3;

struct Point {
    float x, y;
};

struct Box {
    Point centre, half_size;
    float density; /* 0 for a box that never moves */
};

/* A pyramid of 105 boxes settles for 300 steps. No box may sleep, so every step does full work. */
template <typename World> void run_pyramid(World &world)
{
    constexpr int ROWS = 14, STEPS = 300;
    world.add({{0.0F, -1.0F}, {50.0F, 1.0F}, 0.0F});
    std::vector<typename World::Body> bodies;
    for (int row = 0; row < ROWS; row++) {
        for (int column = row; column < ROWS; column++) {
            Point centre = {1.125F * ((float)column - 0.5F * (float)(row + ROWS)),
                            0.515625F + 1.015625F * (float)row};
            bodies.push_back(world.add({centre, {0.5F, 0.5F}, 5.0F}));
        }
    }
    measure([&] {
        for (int step = 0; step < STEPS; step++) {
            world.step();
        }
    });
    for (auto body : bodies) {
        Point position = world.position(body);
        print_number(position.x);
        print_number(position.y);
    }
}
