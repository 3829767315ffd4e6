/* Poses a tree of joints with cglm: quaternions, products, inverses and bounding boxes. */
#include <cglm/cglm.h>

#include "numbers.h"
#include "program.h"

enum { JOINTS = 255, FRAMES = 1000 };

typedef struct {
    versor from, to;
    vec3 offset, bounds[2], eye;
    mat4 world;
} Joint;

static Joint joints[JOINTS];

static void random_rotation(versor rotation)
{
    for (int axis = 0; axis < 3; axis++) {
        rotation[axis] = random_float();
    }
    rotation[3] = 2.0F;
    glm_quat_normalize(rotation);
}

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)input;
    (void)size;
    for (Joint *joint = joints; joint < joints + JOINTS; joint++) {
        random_rotation(joint->from);
        random_rotation(joint->to);
        for (int axis = 0; axis < 3; axis++) {
            joint->offset[axis] = random_float();
        }
    }
    glm_mat4_identity(joints[0].world);
}

static void pose(Joint *joint, mat4 parent, float time)
{
    vec3 cube[2] = {{-1.0F, -1.0F, -1.0F}, {1.0F, 1.0F, 1.0F}}, eye = {3.0F, 2.0F, 1.0F};
    versor rotation;
    mat4 local, inverse;
    glm_quat_nlerp(joint->from, joint->to, time, rotation);
    glm_quat_mat4(rotation, local);
    glm_translate(local, joint->offset);
    glm_mat4_mul(parent, local, joint->world);
    glm_aabb_transform(cube, joint->world, joint->bounds);
    glm_mat4_inv(joint->world, inverse);
    glm_mat4_mulv3(inverse, eye, 1.0F, joint->eye);
    glm_vec3_normalize(joint->eye);
}

void bench_work(void)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int index = 1; index < JOINTS; index++) {
            pose(&joints[index], joints[(index - 1) / 2].world, (float)frame / FRAMES);
        }
    }
}

uint32_t bench_report(double *results)
{
    uint32_t count = 0;
    for (const Joint *joint = joints; joint < joints + JOINTS; joint++) {
        for (int axis = 0; axis < 3; axis++) {
            results[count++] = joint->bounds[0][axis];
            results[count++] = joint->bounds[1][axis];
            results[count++] = joint->eye[axis];
        }
    }
    return count;
}
