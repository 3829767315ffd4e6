#include "config/names.h"

/* Each list has a space before and after every word. */

/* Of C and C++, with the few plain words of generated code. */
static const char keywords[] =
    " __asm __asm__ __attribute__ __FILE__ __func__ __inline __LINE__ __restrict __typeof__"
    " _Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn _Pragma _Static_assert"
    " _Thread_local alignas alignof and and_eq asm auto base bitand bitor bool break case catch"
    " char char16_t char32_t char8_t class co_await co_return co_yield compl concept const"
    " const_cast consteval constexpr constinit continue CTX ctx decltype default delete do"
    " double dynamic_cast else enum explicit export extern false float for friend goto if inline"
    " int long main mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof"
    " static static_assert static_cast struct switch template this thread_local throw true try"
    " typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while"
    " xor xor_eq ";

/* The types, variables and macros of the headers that generated code includes. */
static const char declared[] =
    " alloca BUFSIZ CHAR_BIT clock_t daylight div_t EOF EXIT_FAILURE EXIT_SUCCESS fd_set FILE"
    " HUGE_VAL INFINITY INT_MAX INT_MIN intptr_t jmp_buf linux NAN NULL off_t offsetof PATH_MAX"
    " pid_t ptrdiff_t RAND_MAX setjmp sigsetjmp SIZE_MAX size_t ssize_t std stderr stdin stdout"
    " time_t timezone tzname uint UINT_MAX uintptr_t ulong unix ushort va_arg va_copy va_end"
    " va_list va_start ";

/* ISO C's routines, and those of POSIX that the runtime or a host compiler may call. */
static const char routines[] =
    " _Exit _exit _longjmp _setjmp abort abs access aligned_alloc asctime assert at_quick_exit"
    " atexit atof atoi atol atoll backtrace bcmp bcopy bsearch bzero calloc chdir clearerr clock"
    " clock_gettime clock_nanosleep close closedir ctime difftime div dl_iterate_phdr dup dup2"
    " errno exit fallocate fclose fcntl fdatasync fdopen feof ferror fflush ffs fgetc fgetpos"
    " fgets fileno flock flockfile fnmatch fopen fork fprintf fputc fputs fread free freopen"
    " fscanf fseek fsetpos fstat fstatat fstatvfs fsync ftell ftruncate funlockfile futimens"
    " fwrite getc getchar getcontext getcwd getdelim getenv getline getopt getopt_long getpid"
    " getrlimit gettimeofday gmtime gmtime_r index ioctl isatty kill labs ldiv llabs lldiv "
    "localtime"
    " localtime_r longjmp lseek lstat madvise makecontext malloc mblen mbstowcs mbtowc memccpy"
    " memchr memcmp memcpy memfd_create memmove memset mkdir mkstemp mktime mlock mmap mprotect"
    " mremap msync munmap nanosleep open open_memstream openat opendir optarg opterr optind"
    " pause pclose perror pipe poll popen posix_memalign pread printf putc putchar putenv puts"
    " pwrite qsort quick_exit raise rand random read readdir readlink realloc realpath remove"
    " rename rewind rindex rmdir scandir scanf sched_yield select sem_destroy sem_init sem_post"
    " sem_timedwait sem_trywait sem_wait sendfile setbuf setcontext setenv setvbuf shm_open"
    " setrlimit shm_unlink sigaction sigaddset sigaltstack sigdelset sigemptyset sigfillset "
    "sigismember"
    " siglongjmp signal sigprocmask sigsuspend sleep snprintf sprintf srand srandom sscanf stat"
    " statvfs stpcpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strerror"
    " strftime strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep"
    " strsignal strspn strstr strtod strtof strtok strtok_r strtol strtold strtoll strtoul"
    " strtoull strxfrm swapcontext syscall sysconf sysctl system time timegm timer_create"
    " timer_delete timespec_get tmpfile tmpnam tolower toupper ungetc unlink unsetenv usleep"
    " vfprintf vprintf vsnprintf vsprintf vsscanf wcstombs wctomb write ";

/* These also exist with an "f" after them. */
static const char mathematics[] =
    " acos asin atan atan2 cbrt ceil copysign cos cosh exp exp2 fabs floor fma fmax fmin fmod"
    " frexp hypot ldexp llrint llround log log10 log2 lrint lround modf nearbyint pow rint round"
    " roundeven scalbn sin sinh sqrt tan tanh trunc ";

static bool is_listed(const char *list, const char *name, size_t length)
{
    char word[32] = {' '};
    if (length + 3 > sizeof word) {
        return false;
    }
    memcpy(word + 1, name, length);
    word[length + 1] = ' ';
    return strstr(list, word);
}

static bool is_ours(const char *name)
{
    bool is_type = string_starts_with(name, "Xl") && name[2] >= 'A' && name[2] <= 'Z';
    return is_type || string_matches(name, "xl_*|XL_*|xenolith_*|Xenolith*|XENOLITH_*|PPC_*|"
                                           "PPCContext|PPCFunc*|PPC*Register|PPCImageConfig");
}

static bool is_library_routine(const char *name, size_t length)
{
    return is_listed(routines, name, length) || string_starts_with(name, "pthread_") ||
           is_listed(mathematics, name, length) ||
           (name[length - 1] == 'f' && is_listed(mathematics, name, length - 1));
}

/* Null if the name is free. */
static const char *find_meaning(const char *name, bool has_c_linkage)
{
    size_t length = strlen(name);
    if (is_listed(keywords, name, length)) {
        return "a word of the language";
    }
    if (is_ours(name)) {
        return "like the names of generated code";
    }
    if (is_listed(declared, name, length) ||
        string_matches(name, "int#_t|uint#_t|INT#_*|UINT#_*|__builtin_*")) {
        return "a name of the standard headers";
    }
    return has_c_linkage && is_library_routine(name, length) ? "a routine of the C library" : NULL;
}

bool config_check_name(const char *name, bool has_c_linkage, Location location,
                       Diagnostics *diagnostics)
{
    const char *meaning = find_meaning(name, has_c_linkage);
    if (meaning) {
        diagnose_error(diagnostics, location,
                       "\"%s\" is reserved, so it cannot name a function: it is %s", name, meaning);
        diagnose_hint(diagnostics, "choose another, such as guest_%s", name);
    }
    return !meaning;
}
