#pragma once
#include <memory>

namespace rex::ui
{
class WindowedAppContext
{
};

class WindowedApp
{
  public:
    using Creator = std::unique_ptr<WindowedApp> (*)(WindowedAppContext &);
    virtual ~WindowedApp() = default;
    /* There is no window and no loop of events, so this runs the title to its end. */
    virtual bool OnInitialize() = 0;
};

WindowedApp::Creator GetWindowedAppCreator();
} // namespace rex::ui

namespace stand_in
{
int run(int minor_version, int count, char **arguments, rex::ui::WindowedApp::Creator create);
}

#define REX_DEFINE_APP(name, creator)                              \
    rex::ui::WindowedApp::Creator rex::ui::GetWindowedAppCreator() \
    {                                                              \
        return creator;                                            \
    }
