#include "console_prelude.h"

#include <Box2D/Collision/Shapes/b2PolygonShape.h>
#include <Box2D/Dynamics/b2Body.h>
#include <Box2D/Dynamics/b2World.h>

#include "box2d.h"

/* The game's block allocator comes from another release of Box2D than its header, and does not
 * compile. It is used only when a contact begins or ends. */
b2BlockAllocator::b2BlockAllocator() = default;
b2BlockAllocator::~b2BlockAllocator() = default;

void *b2BlockAllocator::Allocate(int32 size)
{
    return b2Alloc(size);
}

void b2BlockAllocator::Free(void *block, int32)
{
    b2Free(block);
}

class NativeWorld
{
  public:
    using Body = b2Body *;

    NativeWorld()
    {
        world.SetAllowSleeping(false);
    }

    Body add(const Box &box)
    {
        b2BodyDef definition;
        definition.type = box.density > 0 ? b2_dynamicBody : b2_staticBody;
        definition.position.Set(box.centre.x, box.centre.y);
        b2PolygonShape shape;
        shape.SetAsBox(box.half_size.x, box.half_size.y);
        Body body = world.CreateBody(&definition);
        body->CreateFixture(&shape, box.density);
        return body;
    }

    void step()
    {
        world.Step(TIME_STEP, VELOCITY_ITERATIONS, POSITION_ITERATIONS);
    }

    static Point position(Body body)
    {
        return {body->GetPosition().x, body->GetPosition().y};
    }

  private:
    b2World world{b2Vec2(0.0F, GRAVITY)};
};

int main(int, char **arguments)
{
    NativeWorld world;
    run_scene(world, arguments[1]);
}
