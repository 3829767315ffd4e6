#include <cmath>

#include "matrices.h"

/* Plain equivalents, since D3DX has no sources. Like the guest's, they are not inlined. */
#define ROUTINE __attribute__((noinline)) void

class NativeLibrary
{
  public:
    ROUTINE scaling(Matrix result, float x, float y, float z)
    {
        all[result] = {{x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1}};
    }

    ROUTINE translation(Matrix result, float x, float y, float z)
    {
        all[result] = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1}};
    }

    ROUTINE rotation_z(Matrix result, float angle)
    {
        float sine = sinf(angle), cosine = cosf(angle);
        all[result] = {{cosine, sine, 0, 0, -sine, cosine, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
    }

    ROUTINE multiply(Matrix result, Matrix left, Matrix right)
    {
        Cells product = {};
        for (unsigned row = 0; row < 16; row += 4) {
            for (unsigned inner = 0; inner < 4; inner++) {
                for (unsigned column = 0; column < 4; column++) {
                    product.at[row + column] +=
                        cell(left, row + inner) * cell(right, 4 * inner + column);
                }
            }
        }
        all[result] = product;
    }

    ROUTINE transpose(Matrix result, Matrix source)
    {
        Cells original = all[source];
        for (unsigned index = 0; index < 16; index++) {
            all[result].at[index] = original.at[index % 4 * 4 + index / 4];
        }
    }

    float cell(Matrix matrix, unsigned index) const
    {
        return all[matrix].at[index];
    }

  private:
    struct Cells {
        float at[16];
    } all[MATRIX_COUNT] = {};
};

int main()
{
    NativeLibrary library;
    run_matrices(library);
}
