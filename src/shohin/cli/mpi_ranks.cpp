// MPI's default handler ends the job on any error, so no call here is checked.
#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <exception>
#include <numeric>

#include "shohin/cli/launcher.h"

namespace shohin::cli {
namespace {

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank_on_machine_);
    MPI_Comm_free(&machine);
    if (rank_ == 0) return;
    errors_ = dup(STDERR_FILENO);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
    close(nowhere);
  }
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;

  /// A rank that exits without finalising makes the launcher end the others.
  ~MpiRanks() override {
    if (std::uncaught_exceptions() == 0) {
      MPI_Finalize();
    } else if (rank_ > 0) {
      sleep(2);  // Most errors are every rank's, and the first one's message is enough.
      dup2(errors_, STDERR_FILENO);
    }
  }

  int size() const override { return size_; }
  int rank() const override { return rank_; }
  int rank_on_machine() const override { return rank_on_machine_; }

  void average(std::span<float> values) const override {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    for (float& value : values) value /= static_cast<float>(size_);
  }

  std::vector<std::string> gather(std::string own) const override {
    const int length = static_cast<int>(own.size());
    std::vector<int> lengths(size_);
    MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(size_ + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    std::string all(starts.back(), '\0');
    MPI_Allgatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR, MPI_COMM_WORLD);
    std::vector<std::string> texts;
    for (int i = 0; i < size_; ++i) texts.push_back(all.substr(starts[i], lengths[i]));
    return texts;
  }

  void send(int to, const std::string& text) const override {
    MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, 0, MPI_COMM_WORLD);
  }

  std::optional<Message> poll() const override {
    int has_come = 0;
    MPI_Status status;
    // The first call may only fetch the message, which the second then finds.
    for (int call = 0; call < 2 && !has_come; ++call) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come) return std::nullopt;
    int length = 0;
    MPI_Get_count(&status, MPI_CHAR, &length);
    Message message{status.MPI_SOURCE, std::string(length, '\0')};
    MPI_Recv(message.text.data(), length, MPI_CHAR, message.from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return message;
  }

 private:
  int size_ = 1, rank_ = 0, rank_on_machine_ = 0;
  int errors_ = -1;
};

}  // namespace

const bool kHasMpi = true;

RanksPtr open_mpi() { return std::make_shared<const MpiRanks>(); }

}  // namespace shohin::cli
