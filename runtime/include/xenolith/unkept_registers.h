/* The runtime library is the same for every program. A generated folder has its own list. */
#define XL_EACH_UNKEPT(each)
