/* <linux/kfd_ioctl.h> includes <drm/drm.h>, which Debian 12 installs only under this name. */
#include <libdrm/drm.h>
