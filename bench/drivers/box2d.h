/* The Box2D scenes, over a World that is either the guest's or a native one. */
#pragma once
#include <cstring>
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

/* 105 boxes that settle. Most of the work is the contact solver's. */
inline std::vector<Box> pyramid()
{
    constexpr int ROWS = 14;
    std::vector<Box> boxes;
    for (int row = 0; row < ROWS; row++) {
        for (int column = row; column < ROWS; column++) {
            Point centre = {1.125F * ((float)column - 0.5F * (float)(row + ROWS)),
                            0.515625F + 1.015625F * (float)row};
            boxes.push_back({centre, {0.5F, 0.5F}, 5.0F});
        }
    }
    return boxes;
}

/* 180 boxes that fall side by side: the broad phase, times of impact and many small islands. */
inline std::vector<Box> rain()
{
    constexpr int COUNT = 180;
    std::vector<Box> boxes;
    for (int index = 0; index < COUNT; index++) {
        Point centre = {0.125F * (float)(2 * index - COUNT), 1.0F + (float)(index * 37 % 101)};
        boxes.push_back({centre, {0.09375F, 0.0625F}, 5.0F});
    }
    return boxes;
}

/* For a profile: 80 planks that topple into heaps. */
inline std::vector<Box> heaps()
{
    std::vector<Box> boxes;
    for (int index = 0; index < 80; index++) {
        Point centre = {5.0F * (float)(index % 8 - 4) + 0.21F * (float)(index % 7),
                        2.0F + 0.5F * (float)index};
        boxes.push_back({centre, {0.75F, 0.25F}, 2.0F});
    }
    return boxes;
}

/* No box may sleep, so every step does full work. `scene` is null for the pyramid. */
template <typename World> void run_scene(World &world, const char *scene)
{
    constexpr int STEPS = 300;
    world.add({{0.0F, -1.0F}, {50.0F, 1.0F}, 0.0F});
    std::vector<typename World::Body> bodies;
    bool rains = scene && strcmp(scene, "rain") == 0;
    for (const Box &box : IS_TRAINING ? heaps() : rains ? rain() : pyramid()) {
        bodies.push_back(world.add(box));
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
