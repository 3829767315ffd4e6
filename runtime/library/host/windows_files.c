/* Real paths start with \\?\, so Windows takes the names in them as they are: none is too long, is
 * taken for a device such as NUL, or loses the dot at its end. */
#ifdef _WIN32
#include "windows_api.h"

#include <wchar.h>

#include "host_files.h"

/* A guest's name need not be UTF-8, and may have control characters. Each such byte becomes a
 * character of the private use area, from this one on. */
enum { FIRST_ESCAPE = 0xF000, LONGEST_SEQUENCE = 4 };

typedef struct {
    wchar_t text[PATH_LIMIT + sizeof "\\*"];
} WidePath;

static const wchar_t *widen(const char *path, WidePath *wide)
{
    wchar_t *end = wide->text;
    for (const char *stop = path + strnlen(path, PATH_LIMIT); path < stop;) {
        uint8_t byte = (uint8_t)*path;
        int size = byte >= 0xF0 ? LONGEST_SEQUENCE : byte >= 0xE0 ? 3 : 2;
        int count = byte >= 0x80 && size <= stop - path
                        ? MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, size, end, 2)
                        : 0;
        if (!count) {
            *end = byte < ' ' || byte >= 0x80 ? FIRST_ESCAPE + byte : byte == '/' ? '\\' : byte;
        }
        path += count ? size : 1;
        end += count ? count : 1;
    }
    *end = L'\0';
    return wide->text;
}

/* False if it is too long, or not Unicode. */
static bool narrow(const wchar_t *wide, char *path)
{
    char *end = path;
    while (*wide && end + LONGEST_SEQUENCE < path + PATH_LIMIT) {
        int byte = *wide - FIRST_ESCAPE, count = IS_HIGH_SURROGATE(*wide) ? 2 : 1, size = 1;
        if ((byte > 0 && byte < ' ') || (byte >= 0x80 && byte <= UINT8_MAX)) {
            *end = (char)byte;
        } else if (*wide < 0x80) {
            *end = (char)(*wide == '\\' ? '/' : *wide);
        } else {
            size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, end,
                                       LONGEST_SEQUENCE, NULL, NULL);
        }
        if (!size) {
            return false;
        }
        wide += count;
        end += size;
    }
    *end = '\0';
    return !*wide;
}

static Status status_of(bool succeeded)
{
    if (succeeded) {
        return STATUS_SUCCESS;
    }
    switch (GetLastError()) {
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_WRITE_PROTECT:
        return STATUS_ACCESS_DENIED;
    case ERROR_ALREADY_EXISTS:
    case ERROR_FILE_EXISTS:
        return STATUS_OBJECT_NAME_COLLISION;
    case ERROR_NOACCESS:
    case ERROR_INVALID_USER_BUFFER:
        return STATUS_ACCESS_VIOLATION;
    case ERROR_INVALID_PARAMETER:
        return STATUS_INVALID_PARAMETER;
    case ERROR_INVALID_NAME:
        return STATUS_OBJECT_NAME_INVALID;
    case ERROR_TOO_MANY_OPEN_FILES:
        return STATUS_INSUFFICIENT_RESOURCES;
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return STATUS_OBJECT_PATH_NOT_FOUND;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return STATUS_DISK_FULL;
    default:
        return STATUS_UNSUCCESSFUL;
    }
}

static Status open_with(const char *path, DWORD access, DWORD disposition, Descriptor *descriptor)
{
    WidePath wide;
    HANDLE handle = CreateFileW(widen(path, &wide), access,
                                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                disposition, FILE_FLAG_BACKUP_SEMANTICS /* For folders */, NULL);
    *descriptor = (Descriptor)handle;
    return status_of(handle != INVALID_HANDLE_VALUE);
}

Status xl_host_open(const char *path, OpenMode mode, Descriptor *descriptor)
{
    DWORD access = GENERIC_READ | (mode >= OPEN_TO_DATE ? FILE_WRITE_ATTRIBUTES : 0) |
                   (mode >= OPEN_TO_WRITE ? GENERIC_WRITE : 0);
    return open_with(path, access, mode == OPEN_TO_REPLACE ? CREATE_ALWAYS : OPEN_EXISTING,
                     descriptor);
}

void xl_host_close(Descriptor descriptor)
{
    CloseHandle((HANDLE)descriptor);
}

bool xl_host_has_entry(const char *path)
{
    WidePath wide;
    return GetFileAttributesW(widen(path, &wide)) != INVALID_FILE_ATTRIBUTES;
}

static bool find_final_path(Descriptor descriptor, WidePath *wide)
{
    DWORD length = GetFinalPathNameByHandleW((HANDLE)descriptor, wide->text, PATH_LIMIT, 0);
    return length && length < PATH_LIMIT;
}

bool xl_host_real_path(const char *path, char *real)
{
    Descriptor descriptor;
    if (open_with(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, &descriptor) < 0) {
        return false;
    }
    WidePath wide;
    bool is_found = find_final_path(descriptor, &wide) && narrow(wide.text, real);
    xl_host_close(descriptor);
    if (is_found && real[strlen(real) - 1] == '/') { /* The root of a drive */
        real[strlen(real) - 1] = '\0';
    }
    return is_found;
}

Status xl_host_examine(Descriptor descriptor, FileFacts *facts)
{
    BY_HANDLE_FILE_INFORMATION file;
    FILE_BASIC_INFO times;
    if (!GetFileInformationByHandle((HANDLE)descriptor, &file) ||
        !GetFileInformationByHandleEx((HANDLE)descriptor, FileBasicInfo, &times, sizeof times)) {
        return status_of(false);
    }
    bool is_folder = file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    *facts = (FileFacts){
        .is_folder = is_folder,
        .size = is_folder ? 0 : (uint64_t)file.nFileSizeHigh << 32 | file.nFileSizeLow,
        .identity = (uint64_t)file.nFileIndexHigh << 32 | file.nFileIndexLow,
        .accessed = (uint64_t)times.LastAccessTime.QuadPart,
        .written = (uint64_t)times.LastWriteTime.QuadPart,
        .changed = (uint64_t)times.ChangeTime.QuadPart,
    };
    return STATUS_SUCCESS;
}

Status xl_host_examine_path(const char *path, FileFacts *facts)
{
    Descriptor descriptor;
    Status status = open_with(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, &descriptor);
    if (status >= 0) {
        status = xl_host_examine(descriptor, facts);
        xl_host_close(descriptor);
    }
    return status;
}

void xl_host_list(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    WidePath pattern;
    size_t length = wcslen(widen(path, &pattern));
    length -= length && pattern.text[length - 1] == '\\';
    memcpy(pattern.text + length, L"\\*", sizeof L"\\*");
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(pattern.text, &entry);
    if (search == INVALID_HANDLE_VALUE) {
        return;
    }
    do {
        char name[PATH_LIMIT];
        if (narrow(entry.cFileName, name) && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            visit(name, context);
        }
    } while (FindNextFileW(search, &entry));
    FindClose(search);
}

Status xl_host_create_folder(const char *path)
{
    WidePath wide;
    return status_of(CreateDirectoryW(widen(path, &wide), NULL));
}

Status xl_host_rename(const char *path, const char *new_path)
{
    WidePath from, to;
    return status_of(
        MoveFileExW(widen(path, &from), widen(new_path, &to), MOVEFILE_REPLACE_EXISTING));
}

void xl_host_remove(const char *path)
{
    WidePath wide;
    if (!DeleteFileW(widen(path, &wide))) {
        RemoveDirectoryW(wide.text);
    }
}

Status xl_host_transfer(Descriptor descriptor, bool writing, uint64_t position, void *buffer,
                        uint32_t *size)
{
    if (position > INT64_MAX) { /* Two such positions have a meaning of their own */
        *size = 0;
        return STATUS_INVALID_PARAMETER;
    }
    OVERLAPPED place = {.Offset = (DWORD)position, .OffsetHigh = (DWORD)(position >> 32)};
    DWORD moved = 0;
    bool succeeded = writing ? WriteFile((HANDLE)descriptor, buffer, *size, &moved, &place)
                             : ReadFile((HANDLE)descriptor, buffer, *size, &moved, &place);
    *size = moved;
    return status_of(succeeded || GetLastError() == ERROR_HANDLE_EOF);
}

Status xl_host_flush(Descriptor descriptor)
{
    return status_of(FlushFileBuffers((HANDLE)descriptor));
}

Status xl_host_resize(Descriptor descriptor, uint64_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (int64_t)size};
    return status_of(
        SetFileInformationByHandle((HANDLE)descriptor, FileEndOfFileInfo, &end, sizeof end));
}

Status xl_host_set_write_time(Descriptor descriptor, uint64_t time)
{
    FILETIME written = {(DWORD)time, (DWORD)(time >> 32)};
    return status_of(SetFileTime((HANDLE)descriptor, NULL, NULL, &written));
}

Status xl_host_measure_volume(Descriptor descriptor, uint64_t *total, uint64_t *available)
{
    WidePath path, volume;
    ULARGE_INTEGER size = {0}, room = {0};
    Status status = status_of(find_final_path(descriptor, &path) &&
                              GetVolumePathNameW(path.text, volume.text, PATH_LIMIT) &&
                              GetDiskFreeSpaceExW(volume.text, &room, &size, NULL));
    *total = size.QuadPart;
    *available = room.QuadPart;
    return status;
}
#endif
