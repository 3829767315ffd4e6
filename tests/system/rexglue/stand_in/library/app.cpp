/* The steps from main to the guest's entry point. */
#include <csignal>

#include <rex/rex_app.h>

#include "stand_in.h"

using namespace stand_in;

namespace
{
bool fail(const char *message, const std::string &subject)
{
    REXLOG_ERROR("{} {}", message, subject);
    return false;
}

bool register_functions(const rex::PPCImageInfo &image)
{
    rex::runtime::FunctionDispatcher *dispatcher = rex::Runtime::instance()->function_dispatcher();
    bool succeeded = dispatcher->InitializeFunctionTable(image.code_base, image.code_size,
                                                         image.image_base, image.image_size);
    for (const PPCFuncMapping *row = image.func_mappings; succeeded && row->guest; row++) {
        succeeded = dispatcher->SetFunction(row->guest, row->host);
    }
    return succeeded;
}
} // namespace

int stand_in::run(int minor, int count, char **arguments, rex::ui::WindowedApp::Creator create)
{
    minor_version = minor;
    for (int index = 1; index < count; index++) {
        std::string word = arguments[index];
        size_t sign = word.find('=');
        if (word.starts_with("--")) {
            options[word.substr(2, sign - 2)] = sign == word.npos ? "true" : word.substr(sign + 1);
        }
    }
    for (int number : {SIGINT, SIGTERM}) { /* The SDK's window swallows them. */
        std::signal(number, SIG_IGN);
    }
    rex::ui::WindowedAppContext context;
    return create(context)->OnInitialize() ? EXIT_SUCCESS : EXIT_FAILURE;
}

std::filesystem::path rex::filesystem::GetExecutableFolder()
{
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

rex::ReXApp::ReXApp(ui::WindowedAppContext &, std::string_view name, PPCImageInfo image)
    : name_(name), image_(image)
{
}

bool rex::ReXApp::OnInitialize()
{
    std::filesystem::path own_folder = filesystem::GetExecutableFolder();
    PathConfig paths = {options["game_data_root"], options["user_data_root"],
                        own_folder / (name_ + ".toml")};
    OnConfigurePaths(paths);
    game_folder = paths.game_data_root;
    OnPostInitLogging();

    RuntimeConfig config = {options["gpu_plugin"]};
    OnPreSetup(config);
    options["gpu_plugin"] = config.gpu_plugin;
    if (!config.gpu_plugin.empty() &&
        !exists(own_folder / ("librexgpu-" + config.gpu_plugin + ".so"))) {
        return fail("there is no library beside the program for the plug-in", config.gpu_plugin);
    }
    if (!is_directory(game_folder)) {
        return fail("there is no game folder at", game_folder);
    }
    if (!register_functions(image_)) {
        return fail("the functions do not fit the tables of", name_);
    }
    if (image_.register_modules) {
        image_.register_modules(runtime()->kernel_state());
    }

    std::string guest_path = "game:\\default.xex";
    OnLoadXexImage(guest_path);
    LoadedImage loaded = load_image(guest_path);
    if (!loaded.size) {
        return fail("no XEX can be read from", guest_path);
    }
    OnPostLoadXexImage();
    OnPostSetup();
    OnPreLaunchModule();
    run_thread(loaded.entry);
    OnGuestThreadExit(system::XThread::GetCurrentThread());
    OnShutdown();
    return true;
}

rex::Runtime *rex::ReXApp::runtime() const
{
    return Runtime::instance();
}

const std::filesystem::path &rex::ReXApp::game_data_root() const
{
    return game_folder;
}

#define DOES_NOTHING(hook) \
    void rex::ReXApp::hook \
    {                      \
    }
DOES_NOTHING(OnConfigurePaths(PathConfig &))
DOES_NOTHING(OnPostInitLogging())
DOES_NOTHING(OnPreSetup(RuntimeConfig &))
DOES_NOTHING(OnLoadXexImage(std::string &))
DOES_NOTHING(OnPostLoadXexImage())
DOES_NOTHING(OnPostSetup())
DOES_NOTHING(OnPreLaunchModule())
DOES_NOTHING(OnGuestThreadExit(system::XThread *))
DOES_NOTHING(OnShutdown())
