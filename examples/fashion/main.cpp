#include <charconv>
#include <optional>

#include "trainer.hpp"

namespace fashion {
namespace {

constexpr const char* usage = R"(usage: fashion mlp|cnn [--epochs N] [--data FOLDER] [--out FOLDER]
Trains a network on Fashion-MNIST, up to epoch N (default: 10 for mlp, 3 for cnn). The checkpoint and the loss curve go to
the --out folder (default: this one). If the checkpoint is there already, training resumes from it.
)";

struct settings {
    std::string model;
    int epochs;
    std::filesystem::path data = "/usr/share/datasets/fashion-mnist";
    std::filesystem::path out = ".";
};

std::optional<settings> parse(const std::vector<std::string>& words) {
    if (words.size() % 2 == 0 || (words[0] != "mlp" && words[0] != "cnn")) return {};
    settings chosen{words[0], words[0] == "mlp" ? 10 : 3};
    for (std::size_t i = 1; i < words.size(); i += 2) {
        const std::string& value = words[i + 1];
        if (words[i] == "--data") chosen.data = value;
        else if (words[i] == "--out") chosen.out = value;
        else if (words[i] != "--epochs") return {};
        else if (const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), chosen.epochs);
                 error != std::errc() || *end != 0 || chosen.epochs < 1)
            throw std::runtime_error("--epochs takes a positive integer, not \"" + value + '"');
    }
    return chosen;
}

void run(const settings& chosen) {
    if (!std::filesystem::is_directory(chosen.data))
        throw std::runtime_error(
            chosen.data.string() +
            " is no folder. Install Fashion-MNIST (Debian: dataset-fashion-mnist), or use --data.");
    const data_set training = read_part(chosen.data, "train");
    const data_set test = read_part(chosen.data, "t10k");
    std::filesystem::create_directories(chosen.out);
    if (chosen.model == "mlp") trainer<mlp>(training, test, chosen.out / "mlp").run(chosen.epochs);
    else trainer<cnn>(training, test, chosen.out / "cnn").run(chosen.epochs);
}

}  // namespace
}  // namespace fashion

int main(int count, char** arguments) {
    try {
        const std::vector<std::string> words(arguments + 1, arguments + count);
        if (std::ranges::count(words, "-h") + std::ranges::count(words, "--help") > 0)
            return std::fputs(fashion::usage, stdout), 0;
        const auto chosen = fashion::parse(words);
        if (!chosen) return std::fputs(fashion::usage, stderr), 2;
        fashion::run(*chosen);
    } catch (const std::exception& problem) {
        std::fprintf(stderr, "fashion: %s\n", problem.what());
        return 1;
    }
}
