/* An empty library, which marks a place in the loader's list. detection.hpp says why. */
typedef int bookmark;
