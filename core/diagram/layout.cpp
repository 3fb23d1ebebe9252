#include "core/diagram/geometry.h"
