#include "box2d.h"
#include "guest.h"

/* Box2D's structures as the console's compiler lays them out. Their constructors were inlined, so
 * the driver fills them in. */
enum : uint32_t {
    WORLD_SIZE = 0x20000, /* An upper bound */
    DEFINITION_TYPE = 0,
    DEFINITION_POSITION = 4,
    DEFINITION_ALLOW_SLEEP = 36,
    DEFINITION_AWAKE = 37,
    DEFINITION_ACTIVE = 40,
    DEFINITION_GRAVITY_SCALE = 48,
    DEFINITION_SIZE = 52,
    SHAPE_TYPE = 4,
    SHAPE_RADIUS = 8,
    POLYGON_SIZE = 152,
    BODY_POSITION = 12,
};
enum : uint32_t { STATIC_BODY = 0, DYNAMIC_BODY = 2, POLYGON_SHAPE = 2 };
constexpr float POLYGON_RADIUS = 0.01F;

PPC_FUNC(HOST_ALLOCATE)
{
    (void)base;
    ctx.r3.u64 = Guest::allocate(ctx.r3.u32);
}

PPC_FUNC(HOST_FREE)
{
    (void)ctx;
    (void)base;
}

class GuestWorld
{
  public:
    using Body = uint32_t;

    explicit GuestWorld(const char *image_path) : guest(image_path)
    {
        uint32_t gravity = Guest::allocate(sizeof(Point));
        store_point(gravity, {0.0F, GRAVITY});
        guest.call(GUEST_CONSTRUCT_WORLD, world, gravity);
        guest.call(GUEST_SET_ALLOW_SLEEPING, world, 0U);
    }

    Body add(const Box &box)
    {
        uint32_t definition = Guest::allocate(DEFINITION_SIZE);
        guest.store(definition + DEFINITION_TYPE, box.density > 0 ? DYNAMIC_BODY : STATIC_BODY);
        store_point(definition + DEFINITION_POSITION, box.centre);
        for (uint32_t flag : {DEFINITION_ALLOW_SLEEP, DEFINITION_AWAKE, DEFINITION_ACTIVE}) {
            *guest.bytes(definition + flag) = true;
        }
        guest.store_float(definition + DEFINITION_GRAVITY_SCALE, 1.0F);

        uint32_t shape = Guest::allocate(POLYGON_SIZE);
        guest.store(shape, GUEST_POLYGON_VTABLE);
        guest.store(shape + SHAPE_TYPE, POLYGON_SHAPE);
        guest.store_float(shape + SHAPE_RADIUS, POLYGON_RADIUS);
        guest.call(GUEST_SET_AS_BOX, shape, box.half_size.x, box.half_size.y);

        Body body = guest.call(GUEST_CREATE_BODY, world, definition);
        guest.call(GUEST_CREATE_FIXTURE, body, shape, box.density);
        return body;
    }

    void step()
    {
        guest.call(GUEST_STEP, world, TIME_STEP, VELOCITY_ITERATIONS, POSITION_ITERATIONS);
    }

    Point position(Body body)
    {
        return {guest.load_float(body + BODY_POSITION), guest.load_float(body + BODY_POSITION + 4)};
    }

  private:
    void store_point(uint32_t address, Point point)
    {
        guest.store_float(address, point.x);
        guest.store_float(address + 4, point.y);
    }

    Guest guest;
    uint32_t world = Guest::allocate(WORLD_SIZE);
};

int main(int, char **arguments)
{
    GuestWorld world(arguments[1]);
    run_scene(world, arguments[2]);
}
