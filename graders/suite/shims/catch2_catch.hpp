// Found only if the image has Catch2 3, which dropped the one header that tests for version 2 include.
#pragma once

#include <catch2/catch_all.hpp>

using Catch::Approx;
