#include "guest.h"
#include "matrices.h"

class GuestLibrary
{
  public:
    explicit GuestLibrary(const char *image_path) : guest(image_path)
    {
    }

    void scaling(Matrix result, float x, float y, float z)
    {
        guest.call(GUEST_SCALING, address(result), x, y, z);
    }

    void translation(Matrix result, float x, float y, float z)
    {
        guest.call(GUEST_TRANSLATION, address(result), x, y, z);
    }

    void rotation_z(Matrix result, float angle)
    {
        guest.call(GUEST_ROTATION_Z, address(result), angle);
    }

    void multiply(Matrix result, Matrix left, Matrix right)
    {
        guest.call(GUEST_MULTIPLY, address(result), address(left), address(right));
    }

    void transpose(Matrix result, Matrix source)
    {
        guest.call(GUEST_TRANSPOSE, address(result), address(source));
    }

    float cell(Matrix matrix, unsigned index)
    {
        return guest.load_float(address(matrix) + 4 * index);
    }

  private:
    static constexpr uint32_t MATRIX_SIZE = 64;

    uint32_t address(Matrix matrix) const
    {
        return matrices + matrix * MATRIX_SIZE;
    }

    Guest guest;
    uint32_t matrices = Guest::allocate(MATRIX_COUNT * MATRIX_SIZE);
};

int main(int, char **arguments)
{
    GuestLibrary library(arguments[1]);
    run_matrices(library);
}
