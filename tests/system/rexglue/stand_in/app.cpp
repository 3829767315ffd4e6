/* The stand-in's main, which is compiled into the port as the SDK's is. */
#include "sdk.h"

extern const rex::PPCImageInfo PPCImageConfig;
REX_EXTERN(xstart);
void run_title(const rex::PPCImageInfo &image, PPCFunc *entry);

int main()
{
    run_title(PPCImageConfig, xstart);
}
