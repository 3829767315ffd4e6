/* A game's loop over objects of four classes, with small methods that call further methods. */
#include "numbers.h"
#include "program.h"

enum { ACTORS = 256, FRAMES = 24000, FULL_HEALTH = 100, WORLD_MASK = 1023 };

typedef struct Actor Actor;

typedef struct {
    void (*update)(Actor *self, int frame);
    int (*armour)(const Actor *self);
    void (*hurt)(Actor *self, int damage);
} Class;

struct Actor {
    const Class *class;
    Actor *target;
    int position, speed, health, deaths;
};

static Actor actors[ACTORS];

static int no_armour(const Actor *self)
{
    (void)self;
    return 0;
}

static int worn_armour(const Actor *self)
{
    return self->health / 16;
}

static void take_damage(Actor *self, int damage)
{
    self->health -= damage - self->class->armour(self);
    if (self->health <= 0) {
        self->health = FULL_HEALTH;
        self->deaths++;
    }
}

static void flee(Actor *self, int damage)
{
    self->speed = -self->speed;
    take_damage(self, damage);
}

static void walk(Actor *self, int frame)
{
    (void)frame;
    self->position = (self->position + self->speed) & WORLD_MASK;
}

static void shoot(Actor *self, int frame)
{
    self->target->class->hurt(self->target, 8 + (frame & 7));
}

static void chase(Actor *self, int frame)
{
    self->speed = self->target->position > self->position ? 2 : -2;
    walk(self, frame);
    if (self->target->class->armour(self->target) < 7) {
        shoot(self, frame);
    }
}

static void heal(Actor *self, int frame)
{
    self->health += self->health < FULL_HEALTH ? frame & 1 : 0;
}

static const Class CLASSES[] = {
    {walk, no_armour, flee},
    {shoot, worn_armour, take_damage},
    {chase, no_armour, take_damage},
    {heal, worn_armour, flee},
};

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)input;
    (void)size;
    for (Actor *actor = actors; actor < actors + ACTORS; actor++) {
        actor->class = &CLASSES[random_below(sizeof CLASSES / sizeof *CLASSES)];
        actor->target = &actors[random_below(ACTORS)];
        actor->speed = 1 + (int)random_below(4);
        actor->health = FULL_HEALTH;
    }
}

void bench_work(void)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        for (Actor *actor = actors; actor < actors + ACTORS; actor++) {
            actor->class->update(actor, frame);
        }
    }
}

uint32_t bench_report(double *results)
{
    uint32_t count = 0;
    for (const Actor *actor = actors; actor < actors + ACTORS; actor++) {
        results[count++] = actor->position;
        results[count++] = actor->health;
        results[count++] = actor->deaths;
    }
    return count;
}
