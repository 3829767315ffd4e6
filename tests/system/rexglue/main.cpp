/* The main.cpp of the tests' ports, with a device whose registers read as their address plus 1. */
#include "game_init.h"

#include <cstdio>
#include <rex/rex_app.h>

class GameApp : public rex::ReXApp
{
  public:
    using rex::ReXApp::ReXApp;

    static std::unique_ptr<rex::ui::WindowedApp> Create(rex::ui::WindowedAppContext &context)
    {
        /* The SDK ends the process without flushing it. */
        std::setvbuf(stdout, nullptr, _IONBF, 0);
        return std::unique_ptr<GameApp>(new GameApp(context, "game", PPCImageConfig));
    }

    /* Taking the SDK's window down can crash. */
    void OnGuestThreadExit(rex::system::XThread *) override
    {
        std::_Exit(0);
    }

    void OnPostSetup() override
    {
        runtime()->memory()->AddVirtualMappedRange(
            0x7FC80000, 0xFFFF0000, 0xFFFF, nullptr,
            [](void *, void *, uint32_t address) { return address + 1; },
            [](void *, void *, uint32_t address, uint32_t value) {
                std::printf("device %X %X\n", address, value);
            });
    }
};

REX_DEFINE_APP(game, GameApp::Create)
