// Trains on the built-in digits, and leaves the run in the folder that is named.
#include <shohin/shohin.hpp>

int main(int /*count*/, char** arguments) {
  shohin::Session session({.data = "builtin:digits", .wishes = {.model = "resnet9:0.25", .epochs = 8}},
                          shohin::open_cpu());
  shohin::RunFolder folder(arguments[1], "");
  shohin::Observer silent;
  return session.run(folder, silent, [] { return false; }) ? 0 : 1;
}
