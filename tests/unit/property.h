#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

// A RapidCheck property as a GoogleTest test. ./run fixes the seed through RC_PARAMS.
#define PROPERTY(Suite, Name, ...)                                                 \
  void property_##Suite##_##Name(__VA_ARGS__);                                     \
  TEST(Suite, Name) { EXPECT_TRUE(rc::check(#Name, &property_##Suite##_##Name)); } \
  void property_##Suite##_##Name(__VA_ARGS__)
