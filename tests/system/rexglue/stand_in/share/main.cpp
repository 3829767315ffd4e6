/* The stand-in's main, which is compiled into the port as the SDK's is. */
#include <rex/ui/windowed_app.h>
#include <rex/version.h>

int main(int count, char **arguments)
{
    return stand_in::run(REXGLUE_VERSION_MINOR, count, arguments, rex::ui::GetWindowedAppCreator());
}
