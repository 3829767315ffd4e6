/* The game folder holds Media/Level.TXT ("0123456789") and a link, `outside`, that leaves it. */
#include "kernel.h"

Word NtOpenFile(), NtReadFile(), NtWriteFile(), NtQueryInformationFile(), NtSetInformationFile(),
    NtQueryFullAttributesFile(), ObCreateSymbolicLink();
/* NtCreateFile and NtQueryDirectoryFile, with the ninth argument where the console has it. */
Word call_NtCreateFile(), call_NtQueryDirectoryFile();

enum { READ = 0x80000000, WRITE = 0x40000000, APPEND = 4, FOLDER = 1, NOT_FOLDER = 0x40 };
enum { OPEN = 1, CREATE = 2, OVERWRITE_IF = 5 };
enum { RENAME = 10, DISPOSITION = 13, POSITION = 14, END_OF_FILE = 20, NETWORK_OPEN = 34 };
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
    struct {
        Word replace, root;
        String name;
    } rename = {0, 0, *named("game:\\SAVES\\final")->name};
    CHECK(NtSetInformationFile(file, result, &rename, sizeof rename, RENAME), SUCCESS);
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
    CHECK(create("game:\\media", READ, OPEN, FOLDER), SUCCESS);
    Word entry[32], status;
    const String *mask = named("*.Txt")->name;
    while (!(status =
                 call_NtQueryDirectoryFile(file, 0, 0, 0, result, entry, sizeof entry, mask, 0))) {
        DbgPrint("%.*s %d\n", entry[15], &entry[16], entry[11]);
    }
    CHECK(status, 0x80000006);
}

void escape(void)
{
    CHECK(create("game:\\..\\secret.txt", READ, OPEN, 0), NAME_INVALID);
    CHECK(create("game:\\media/../../secret.txt", WRITE, OVERWRITE_IF, 0), NAME_INVALID);
    CHECK(create("game:\\outside\\secret.txt", READ, OPEN, 0), ACCESS_DENIED);
    CHECK(create("game:\\outside\\new.txt", WRITE, CREATE, 0), ACCESS_DENIED);
    CHECK(create("/secret.txt", READ, OPEN, 0), PATH_NOT_FOUND);
}
