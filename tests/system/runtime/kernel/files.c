/* The game folder holds Media/Level.TXT ("0123456789"), and what each scenario's test adds. */
#include "kernel.h"

Word NtOpenFile(), NtReadFile(), NtWriteFile(), NtQueryInformationFile(), NtSetInformationFile(),
    NtQueryFullAttributesFile(), NtQueryVolumeInformationFile(), NtFlushBuffersFile(),
    ObCreateSymbolicLink();
Word NtCreateEvent(), NtWaitForSingleObjectEx(), KeDelayExecutionThread(), NtReadFileScatter(),
    NtCreateIoCompletion(), NtSetIoCompletion(), NtRemoveIoCompletion(), NtCancelIoFile();
/* NtCreateFile and NtQueryDirectoryFile, with the ninth argument where the console has it. */
Word call_NtCreateFile(), call_NtQueryDirectoryFile();

enum { READ = 0x80000000, WRITE = 0x40000000, APPEND = 4, FOLDER = 1, NOT_FOLDER = 0x40 };
enum { SYNCHRONOUS = 0x20, ASYNCHRONOUS = SYNCHRONOUS };
enum { OPEN = 1, CREATE = 2, OVERWRITE_IF = 5 };
enum {
    BASIC = 4,
    RENAME = 10,
    DISPOSITION = 13,
    POSITION = 14,
    END_OF_FILE = 20,
    NETWORK_OPEN = 34
};
enum { NAME_INVALID = 0xC0000033, NAME_NOT_FOUND = 0xC0000034, PATH_NOT_FOUND = 0xC000003A };

static Word file, result[2];

/* Calls wait, unless `options` has ASYNCHRONOUS. */
static Word create(const char *name, Word access, Word disposition, Word options)
{
    return call_NtCreateFile(&file, access, named(name), result, 0, 0, 0, disposition,
                             options ^ SYNCHRONOUS);
}

static void check_read(Word size, const Time *offset, const char *expected)
{
    char text[32];
    CHECK(NtReadFile(file, 0, 0, 0, result, text, size, offset), SUCCESS);
    text[result[1]] = '\0';
    CHECK(same_text(text, expected), 1);
}

static void write_and_close(const char *text, Word size)
{
    CHECK(NtWriteFile(file, 0, 0, 0, result, text, size, 0), SUCCESS);
    CHECK(result[1], size);
    CHECK(NtClose(file), SUCCESS);
}

static Word rename_to(const char *name, Byte replace)
{
    struct {
        Byte replace;
        Word root;
        String name;
    } rename = {replace, 0, *named(name)->name};
    return NtSetInformationFile(file, result, &rename, sizeof rename, RENAME);
}

static void print_listing(const char *folder, const char *mask_text)
{
    CHECK(create(folder, READ, OPEN, FOLDER), SUCCESS);
    Word entry[96], status;
    const String *mask = named(mask_text)->name;
    while (!(status =
                 call_NtQueryDirectoryFile(file, 0, 0, 0, result, entry, sizeof entry, mask, 0))) {
        for (const Byte *name = (const Byte *)&entry[16]; entry[15]--; name++) {
            DbgPrint(*name < ' ' || *name > '~' ? "<%X>" : "%c", *name);
        }
        DbgPrint(" %d\n", entry[11]);
    }
    CHECK(status, 0x80000006);
}

void read_files(void)
{
    Time offset = 7, information[7];
    CHECK(
        NtOpenFile(&file, READ, named("GAME:\\media\\.\\x\\..\\level.txt"), result, 1, SYNCHRONOUS),
        SUCCESS);
    check_read(4, 0, "0123");
    check_read(2, 0, "45");
    check_read(20, &offset, "789");
    CHECK(NtReadFile(file, 0, 0, 0, result, information, 1, 0), 0xC0000011);
    CHECK(NtSetInformationFile(file, result, &offset, 8, POSITION), SUCCESS);
    check_read(1, 0, "7");
    CHECK(NtQueryInformationFile(file, result, information, 56, NETWORK_OPEN), SUCCESS);
    CHECK(information[5], 10);
    CHECK(NtWriteFile(file, 0, 0, 0, result, "x", 1, 0), ACCESS_DENIED);

    CHECK(create("d:/MEDIA/LEVEL.TXT", READ, OPEN, 0), SUCCESS);
    CHECK(create("game:\\media\\other.txt", READ, OPEN, 0), NAME_NOT_FOUND);
    CHECK(create("game:\\other\\level.txt", READ, OPEN, 0), PATH_NOT_FOUND);
    CHECK(create("game:\\media", READ, OPEN, NOT_FOLDER), 0xC00000BA);
    CHECK(NtQueryFullAttributesFile(named("game:\\media"), information), SUCCESS);
    CHECK(information[6] >> 32, 0x10);

    String target;
    RtlInitAnsiString(&target, "\\Device\\Cdrom0\\Media");
    CHECK(ObCreateSymbolicLink(named("\\??\\data:")->name, &target), SUCCESS);
    CHECK(create("data:\\level.txt", READ, OPEN, 0), SUCCESS);
}

/* The test looks at both folders afterwards. */
void write_files(void)
{
    const Byte yes = 1;
    const Time size = 2;
    CHECK(create("game:\\Media\\Level.TXT", APPEND, OPEN, 0), SUCCESS);
    write_and_close("ab", 2);
    CHECK(create("game:\\media\\level.txt", READ, OPEN, 0), SUCCESS);
    check_read(20, 0, "0123456789ab");
    CHECK(NtSetInformationFile(file, result, &yes, 1, DISPOSITION), 0xC0000121);
    CHECK(create("game:\\media\\level.txt", WRITE, CREATE, 0), 0xC0000035);

    CHECK(create("game:\\Saves", READ, CREATE, FOLDER), SUCCESS);
    CHECK(create("game:\\saves\\draft", WRITE, OVERWRITE_IF, 0), SUCCESS);
    CHECK(result[1], 2); /* Created */
    CHECK(rename_to("game:\\SAVES\\final", 0), SUCCESS);
    CHECK(NtWriteFile(file, 0, 0, 0, result, "saved", 5, 0), SUCCESS);
    CHECK(NtSetInformationFile(file, result, &size, 8, END_OF_FILE), SUCCESS);

    CHECK(create("game:\\temporary", WRITE, CREATE, 0), SUCCESS);
    CHECK(NtSetInformationFile(file, result, &yes, 1, DISPOSITION), SUCCESS);
    write_and_close("gone", 4);
}

/* The test reads what this prints. */
void list_files(void)
{
    static const char *const names[] = {"game:\\media\\b.txt", "game:\\media\\c.bin",
                                        "game:\\media\\level.txt"};
    for (int index = 0; index < 3; index++) {
        CHECK(create(names[index], WRITE, OVERWRITE_IF, 0), SUCCESS);
        write_and_close("abc", index + 1);
    }
    print_listing("game:\\media", "*.Txt");
    print_listing("game:\\media", "*e?.*t*");
}

/* Each is a plain name on the console, and not on every host. */
void odd_names(void)
{
    static const char *const names[] = {
        "game:\\odd\\a",        "game:\\odd\\a.",          "game:\\odd\\a ",
        "game:\\odd\\caf\xE9",  "game:\\odd\\caf\xC3\xA9", "game:\\odd\\nul",
        "game:\\odd\\com1.txt", "game:\\odd\\tab\t",       "game:\\odd\\\xF0\x9F\x8E\xAE",
    };
    CHECK(create("game:\\odd", READ, CREATE, FOLDER), SUCCESS);
    for (Word index = 0; index < sizeof names / sizeof *names; index++) {
        CHECK(create(names[index], WRITE, CREATE, 0), SUCCESS);
        write_and_close("123456789", index + 1);
    }
    CHECK(create("game:\\odd\\a:stream", WRITE, CREATE, 0), NAME_INVALID);
    print_listing("game:\\odd", "");
}

/* The game folder also holds `large`. The test looks at the write folder afterwards. */
void file_details(void)
{
    const Byte yes = 1;
    Time facts[7] = {0, 0, 126000000000000000LL};
    CHECK(create("game:\\large", APPEND, OPEN, 0), SUCCESS);
    CHECK(NtWriteFile(file, 0, 0, 0, result, "\n", 1, 0), SUCCESS);
    CHECK(NtWriteFile(file, 0, 0, 0, result, 16, 1, 0), 0xC0000005);
    CHECK(NtFlushBuffersFile(file, result), SUCCESS);
    CHECK(NtClose(file), SUCCESS);
    CHECK(create("game:\\large", READ, OPEN, 0), SUCCESS);
    CHECK(NtReadFile(file, 0, 0, 0, result, 16, 1, 0), 0xC0000005);
    CHECK(NtSetInformationFile(file, result, facts, 40, BASIC), SUCCESS);
    CHECK(NtQueryFullAttributesFile(named("game:\\large"), facts), SUCCESS);
    CHECK(facts[2] == 126000000000000000LL, 1);
    CHECK(NtQueryVolumeInformationFile(file, result, facts, 24, 3), SUCCESS);
    CHECK(facts[0] >= facts[1] && facts[1] > 0, 1);

    CHECK(create("game:\\save", WRITE, CREATE, 0), SUCCESS);
    write_and_close("old", 3);
    CHECK(create("game:\\folder", READ, CREATE, FOLDER), SUCCESS);
    Word folder = file;
    CHECK(create("game:\\folder\\draft", WRITE, CREATE, 0), SUCCESS);
    CHECK(NtSetInformationFile(folder, result, &yes, 1, DISPOSITION), 0xC0000101);
    CHECK(rename_to("game:\\save", 0), 0xC0000035);
    CHECK(rename_to("game:\\save", 1), SUCCESS);
    write_and_close("new", 3);
    CHECK(NtSetInformationFile(folder, result, &yes, 1, DISPOSITION), SUCCESS);
    CHECK(NtClose(folder), SUCCESS);
}

static Word completed_bytes;

static void count_bytes(Word factor, const Word *status_block)
{
    completed_bytes += factor * status_block[1];
}

void asynchronous_files(void)
{
    const Time zero = 0, end = 4;
    Word event, port, text, *pages[] = {&text}, packet[4];
    CHECK(NtCreateEvent(&event, 0, 1, 0), SUCCESS);
    CHECK(create("game:\\new", READ | WRITE, CREATE, ASYNCHRONOUS), SUCCESS);
    CHECK(NtWriteFile(file, event, count_bytes, 1, result, "abcd", 4, &zero), PENDING);
    CHECK(NtWaitForSingleObjectEx(event, 1, 0, &zero), SUCCESS);
    CHECK(NtReadFile(file, event, count_bytes, 10, result, &text, 3, &zero), PENDING);
    CHECK(NtWaitForSingleObjectEx(event, 1, 0, &zero), SUCCESS);
    CHECK(NtWaitForSingleObjectEx(file, 1, 0, &zero), SUCCESS);
    CHECK(result[0], SUCCESS);
    CHECK(text >> 8, 0x616263);
    CHECK(completed_bytes, 0);
    CHECK(KeDelayExecutionThread(1, 1, &zero), USER_APC);
    CHECK(completed_bytes, 33); /* Both see the status block as the read left it */

    CHECK(NtReadFile(file, 0, count_bytes, 1, result, &text, 1, &end), 0xC0000011);
    CHECK(KeDelayExecutionThread(1, 1, &zero), SUCCESS);
    CHECK(NtReadFile(file, 0xF8001234, 0, 0, result, &text, 1, &zero), INVALID_HANDLE);
    CHECK(result[0], INVALID_HANDLE);
    CHECK(NtCancelIoFile(file, result), SUCCESS);

    CHECK(NtCreateIoCompletion(&port, 0, 0, 0), SUCCESS);
    CHECK(NtSetInformationFile(file, result, ((Word[]){port, 7}), 8, 30), SUCCESS);
    CHECK(NtSetIoCompletion(port, 1, 2, 3, 4), SUCCESS);
    CHECK(NtReadFileScatter(file, 0, 0, 8, result, pages, 4, &zero), PENDING);
    CHECK(text, 0x61626364);
    for (int index = 0; index < 2; index++) {
        CHECK(NtRemoveIoCompletion(port, packet, packet + 1, packet + 2, 0), SUCCESS);
        CHECK(packet[0] << 12 | packet[1] << 8 | packet[2] << 4 | packet[3],
              index ? 0x7804 : 0x1234);
    }
    CHECK(NtRemoveIoCompletion(port, packet, packet + 1, packet + 2, &zero), TIMEOUT);
}

void information_classes(void)
{
    enum { NAME = 9, MODE = 16, ALLOCATION = 19, SECTOR = 26, COMPRESSION = 27, PRIORITY = 32 };
    enum { OVERFLOW = 0x80000005, NO_SUCH_CLASS = 0xC0000003, TOO_SHORT = 0xC0000004 };
    Word answer[16] = {0}, sector;
    CHECK(create("game:\\Media", READ, OPEN, 0), SUCCESS);
    CHECK(NtQueryInformationFile(file, result, &sector, 4, SECTOR), SUCCESS);
    CHECK(create("game:\\Media\\Level.TXT", READ, OPEN, 0), SUCCESS);
    CHECK(NtQueryInformationFile(file, result, answer, 4, SECTOR), SUCCESS);
    CHECK(answer[0] != sector, 1);
    CHECK(NtQueryInformationFile(file, result, answer, 8, NAME), OVERFLOW);
    CHECK(answer[0], 16);
    CHECK(NtQueryInformationFile(file, result, answer, 64, NAME), SUCCESS);
    CHECK(same_text((char *)(answer + 1), "\\Media\\Level.TXT") && result[1] == 20, 1);
    CHECK(NtSetInformationFile(file, result, &(Word){4}, 4, MODE), SUCCESS);
    CHECK(NtQueryInformationFile(file, result, answer, 4, MODE), SUCCESS);
    CHECK(answer[0], SYNCHRONOUS | 4);
    CHECK(NtSetInformationFile(file, result, &(Word){2}, 4, PRIORITY), SUCCESS);
    CHECK(NtQueryInformationFile(file, result, answer, 4, PRIORITY), SUCCESS);
    CHECK(answer[0], 2);
    CHECK(NtQueryInformationFile(file, result, answer, 8, ALLOCATION), SUCCESS);
    CHECK(answer[1], 512);
    CHECK(NtQueryInformationFile(file, result, answer, 4, COMPRESSION), INVALID_PARAMETER);
    CHECK(NtQueryInformationFile(file, result, answer, 55, NETWORK_OPEN), TOO_SHORT);
    CHECK(NtQueryInformationFile(file, result, answer, 64, RENAME), NO_SUCH_CLASS);
    CHECK(NtSetInformationFile(file, result, answer, 64, 1000), NO_SUCH_CLASS);

    CHECK(NtQueryVolumeInformationFile(file, result, answer, 24, 1), SUCCESS);
    CHECK(answer[3] == 0 && result[1] == 17, 1);
    CHECK(NtQueryVolumeInformationFile(file, result, answer, 8, 4), SUCCESS);
    CHECK(answer[0], 0x22);
    CHECK(NtQueryVolumeInformationFile(file, result, answer, 16, 5), SUCCESS);
    CHECK(answer[1] == 255 && answer[2] == 4 && result[1] == 16, 1);
    CHECK(NtQueryVolumeInformationFile(file, result, answer, 15, 5), TOO_SHORT);
    CHECK(NtQueryVolumeInformationFile(file, result, answer, 64, 2), NO_SUCH_CLASS);
}

/* Each is made under one spelling and found under another. All stay open. */
void many_files(void)
{
    enum { COUNT = 3000 };
    Word entry[32];
    CHECK(create("game:\\many", READ, CREATE, FOLDER), SUCCESS);
    Word folder = file;
    for (Word index = 0; index < COUNT; index++) {
        CHECK(create(numbered("game:\\many\\file", index), WRITE, CREATE, 0), SUCCESS);
        CHECK(call_NtQueryDirectoryFile(folder, 0, 0, 0, result, entry, sizeof entry,
                                        named(numbered("FILE", index))->name, 1),
              SUCCESS);
        CHECK(entry[16], 0x66696C65); /* "file" */
        CHECK(NtQueryFullAttributesFile(named(numbered("game:\\MANY\\File", index)), entry),
              SUCCESS);
    }
    CHECK(NtSetInformationFile(file, result, "\1", 1, DISPOSITION), SUCCESS);
    CHECK(NtClose(file), SUCCESS);
    CHECK(create(numbered("game:\\many\\FILE", COUNT - 1), READ, OPEN, 0), NAME_NOT_FOUND);
}

/* `inside` is a link to Media. The links `outside` and `alias` lead out of the game folder. */
void escape(void)
{
    CHECK(create("game:\\..\\secret.txt", READ, OPEN, 0), NAME_INVALID);
    CHECK(create("game:\\media/../../secret.txt", WRITE, OVERWRITE_IF, 0), NAME_INVALID);
    CHECK(create("game:\\outside\\secret.txt", READ, OPEN, 0), ACCESS_DENIED);
    CHECK(create("game:\\outside\\new.txt", WRITE, CREATE, 0), ACCESS_DENIED);
    CHECK(create("game:\\alias", READ, OPEN, 0), ACCESS_DENIED);
    CHECK(create("game:\\inside\\level.txt", READ, OPEN, 0), SUCCESS);
    CHECK(create("z:\\secret.txt", READ, OPEN, 0), PATH_NOT_FOUND);
    CHECK(create("/secret.txt", READ, OPEN, 0), PATH_NOT_FOUND);
}
