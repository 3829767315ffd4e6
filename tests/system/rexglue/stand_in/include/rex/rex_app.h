#pragma once
#include <string_view>

#include <rex/filesystem.h>
#include <rex/image_info.h>
#include <rex/runtime.h>
#include <rex/system/xthread.h>
#include <rex/ui/windowed_app.h>

namespace rex
{
struct PathConfig {
    std::filesystem::path game_data_root, user_data_root, config_path;
};

class ReXApp : public ui::WindowedApp
{
  protected:
    ReXApp(ui::WindowedAppContext &context, std::string_view name, PPCImageInfo image);

    /* In the order of their calls. They do nothing unless overridden. */
    virtual void OnConfigurePaths(PathConfig &paths);
    virtual void OnPostInitLogging();
    virtual void OnPreSetup(RuntimeConfig &config);
    virtual void OnLoadXexImage(std::string &guest_path);
    virtual void OnPostLoadXexImage();
    virtual void OnPostSetup();
    virtual void OnPreLaunchModule();
    virtual void OnGuestThreadExit(system::XThread *thread);
    virtual void OnShutdown();

    Runtime *runtime() const;
    const std::filesystem::path &game_data_root() const;

  private:
    bool OnInitialize() override;

    std::string name_;
    PPCImageInfo image_;
};
} // namespace rex
