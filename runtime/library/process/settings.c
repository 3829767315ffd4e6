/* The console's settings: English, in the United States but on UTC, for all regions, with an HDMI
 * cable and without parental controls. */
#include "../kernel.h"

enum { SECURED = 2, USER = 3, CONSOLE = 7 };

typedef struct {
    uint8_t category, number, size;
    uint32_t value; /* Its last bytes; any others are 0 */
} Setting;

static const Setting settings[] = {
    {SECURED, 0x02, 4, 0x00400100}, /* Video standard: NTSC-M */
    {USER, 0x01, 4, 0},             /* Time zone: bias, names, dates and their biases */
    {USER, 0x02, 4, 0},
    {USER, 0x03, 4, 0},
    {USER, 0x04, 4, 0},
    {USER, 0x05, 4, 0},
    {USER, 0x06, 4, 0},
    {USER, 0x07, 4, 0},
    {USER, 0x09, 4, 1},                /* Language: English */
    {USER, 0x0A, 4, 0x00040000},       /* Video flags */
    {USER, 0x0B, 4, 0x00010001},       /* Audio: Dolby Digital and Pro Logic */
    {USER, 0x0C, 4, 0x40},             /* Retail flags: the dashboard has been set up */
    {USER, 0x0E, 1, 103},              /* Country: the United States */
    {USER, 0x0F, 1, 3},                /* Parental controls allow Xbox Live and new memberships */
    {USER, 0x14, 4, 1280 << 16 | 720}, /* Screen size with a component cable */
    {USER, 0x15, 4, 1280 << 16 | 720}, /* And with VGA */
    {USER, 0x16, 4, 0xFF},             /* Any game is allowed */
    {USER, 0x17, 4, 0},                /* Pass code */
    {USER, 0x18, 4, 0xFF},             /* Any film is allowed */
    {USER, 0x19, 4, 0},                /* The rating systems of games and of films */
    {USER, 0x1A, 4, 0},
    {USER, 0x1B, 64, 0}, /* The pass code's question and answer */
    {USER, 0x1C, 32, 0},
    {USER, 0x21, 4, 0},    /* Arcade games are not downloaded */
    {USER, 0x22, 4, 1},    /* The version of the parental controls */
    {USER, 0x23, 4, 0xFF}, /* Television, explicit and unrated video: allowed, and rating system */
    {USER, 0x24, 4, 0},
    {USER, 0x25, 4, 0xFF},
    {USER, 0x26, 4, 0},
    {USER, 0x27, 4, 0xFF},
    {USER, 0x28, 4, 0},
    {USER, 0x29, 4, 0x300},     /* Black level: standard */
    {CONSOLE, 0x01, 2, 0x1000}, /* No screen saver */
    {CONSOLE, 0x02, 2, 0},      /* It never turns itself off */
    {CONSOLE, 0x04, 4, 1},      /* Camera: automatic */
    {CONSOLE, 0x07, 2, 0},      /* Keyboard: the default layout */
};

static uint32_t game_region(void)
{
    return 0xFFFF;
}

static uint32_t video_cable(void)
{
    return 6;
}

static Status store_setting(const Setting *setting, Address buffer, uint16_t capacity,
                            Address size_pointer)
{
    if (size_pointer) {
        store16(size_pointer, setting->size);
    }
    if (!buffer) {
        return capacity ? STATUS_INVALID_PARAMETER_3 : STATUS_SUCCESS;
    }
    if (capacity < setting->size) {
        return STATUS_BUFFER_TOO_SMALL;
    }
    uint32_t rest = setting->value;
    for (uint32_t index = setting->size; index-- > 0; rest >>= 8) {
        store8(buffer + index, (uint8_t)rest);
    }
    return STATUS_SUCCESS;
}

static Status get_setting(uint32_t category, uint32_t number, Address buffer, uint32_t capacity,
                          Address size_pointer)
{
    Status status = STATUS_INVALID_PARAMETER_1;
    for (const Setting *setting = settings; setting < settings + COUNT_OF(settings); setting++) {
        if (setting->category == (uint16_t)category) {
            if (setting->number == (uint16_t)number) {
                return store_setting(setting, buffer, (uint16_t)capacity, size_pointer);
            }
            status = STATUS_INVALID_PARAMETER_2;
        }
    }
    if (size_pointer) {
        store16(size_pointer, 0);
    }
    return status;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE) \
    FUNCTION(XGetGameRegion, game_region, 0)   \
    FUNCTION(XGetAVPack, video_cable, 0)       \
    FUNCTION(ExGetXConfigSetting, get_setting, 5)
KERNEL_FAMILY(setting, EXPORTS);
