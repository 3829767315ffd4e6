/* The game folder holds Media/Level.TXT ("0123456789"), and what each scenario's test adds. */
#include "kernel.h"

Word NtOpenFile(), NtReadFile(), NtWriteFile(), NtQueryInformationFile(), NtSetInformationFile(),
    NtQueryFullAttributesFile(), NtQueryVolumeInformationFile(), NtFlushBuffersFile(),
    ObCreateSymbolicLink();
/* NtCreateFile and NtQueryDirectoryFile, with the ninth argument where the console has it. */
Word call_NtCreateFile(), call_NtQueryDirectoryFile();

enum { READ = 0x80000000, WRITE = 0x40000000, APPEND = 4, FOLDER = 1, NOT_FOLDER = 0x40 };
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

static Word create(const char *name, Word access, Word disposition, Word options)
{
    return call_NtCreateFile(&file, access, named(name), result, 0, 0, 0, disposition, options);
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
    CHECK(NtOpenFile(&file, READ, named("GAME:\\media\\.\\x\\..\\level.txt"), result, 1, 0),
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
