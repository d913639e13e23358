#include "data_folder.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

struct Photos : DataFolder {
  Photos() { write_images({"images/a.png", "images/b.png", "images/c.png"}); }

  Dataset table(const std::string& text, const std::string& tasks = "") const {
    write("labels.csv", text);
    return read("labels.csv", tasks);
  }
};

std::string utf16(std::u16string_view text) { return {reinterpret_cast<const char*>(text.data()), 2 * text.size()}; }

TEST_CASE_FIXTURE(Photos, "a table as a spreadsheet saves it gives what the clean one does") {
  for (
      const std::string& text : {
          "image,kilos,drink\na.png,1.5,café\nb.png,2,tea\nc.png,1250.25,tea\n"s,
          "\ufeffimage,kilos,drink\r\na.png,1.5,café\r\nb.png,2,tea\r\nc.png,1250.25,tea"s,
          "image,kilos,drink\ra.png,1.5,café\rb.png,2,tea\rc.png,\"1,250.25\",tea\r"s,
          "image|kilos|drink|taken\na|1,5|cafe\u0301|1/31/2024\nb|2|tea|1/31/2024\nc|1 250,25|tea|2 Feb 2024\n"s,
          "sep=;\nimage;kilos;drink\na.png;1,5;caf\xe9\nb.png;2;tea\nc.png;1.250,25;tea\n"s,
          utf16(u"\ufeffimage\tkilos\tdrink\r\na.png\t1.5\tcafé\r\nb.png\t2\ttea\r\nc.png\t1250.25\ttea\r\n"),
          "Drinks,,\nExported,today,\n\n image , kilos ,drink\n,,\na.png, 1.5 ,café\n\nb.png,2,tea\nc.png,1250.25,tea\n"s,
          "kilos,\"image\",drink,\n1.5,images\\a.png,\"café\",\n2,B.PNG,tea,\n1250.25,C:\\x\\images\\c.png,tea,\n"s,
          ",id,image,kilos,notes,drink\n0,7,a,1.5,\"one,\ntwo\",café\n1,8,b,2,,tea\n2,9,c,1250.25,,tea\n"s,
      }) {
    INFO(text);
    const Dataset data = table(text);
    CHECK(tasks_of(data) == "kilos:regression drink:café|tea");
    CHECK(labels_of(data) == "a.png=1.5,café b.png=2,tea c.png=1250.25,tea");
    CHECK(data.problems.errors() == 0);
  }
}

TEST_CASE_FIXTURE(Photos, "a column's kind is inferred, and --tasks chooses, orders and overrules") {
  const std::string text = "file,age,grade,code,id\na,31,1.0,007,1\nb,4,0,010,2\nc,65,2,007,3\n";
  CHECK(tasks_of(table(text)) == "age:regression grade:0|1|2 code:007|010");
  check_problem(table(text), "note", "ignored, unless --tasks names them: 'id'");
  CHECK(tasks_of(table(text, "Grade:regression, age:classification,id")) == "grade:regression age:4|31|65 id:1|2|3");
  check_refused([&] { table(text, "size"); }, "no column 'size', only age, grade, code, id");
  check_refused([&] { table(text, "age:detection"); }, "not for detection");
  check_refused([&] { table(text, "age:number"); }, "'number' is not classification");
  check_refused([&] { table(text, "age,AGE"); }, "twice");
}

TEST_CASE_FIXTURE(Photos, "a blank cell is unknown, and a row with no label at all is named") {
  const Dataset data = table("image,kilos,label\na,,cat\nb,2.5,N/A\nc,NaN,\n", "kilos:regression,label");
  CHECK(labels_of(data) == "a.png=,cat b.png=2.5,");
  check_problem(data, "note", "c.png: left out: it has no label");
  check_problem(data, "note", "labels.csv:3: 'N/A' in 'label' is taken as unknown");
}

TEST_CASE_FIXTURE(Photos, "words that differ in letter case are one class, but single letters are not") {
  const Dataset data = table("image,pet,letter\na,Cat,a\nb,cat,A\nc,cat,a\n", "pet,letter");
  CHECK(tasks_of(data) == "pet:cat letter:A|a");
  check_problem(data, "note", "labels.csv:2: 'Cat' in 'pet' is taken as 'cat'");
}

TEST_CASE_FIXTURE(Photos, "a cell that cannot be read is an error at its line") {
  check_problem(table("image,kilos\na,1.5\n\nb,heavy\nc,2.5\n"), "error",
                "labels.csv:4: 'heavy' in 'kilos' is not a number");
  check_problem(table("image,kilos\na,\"1,234\"\nb,12\nc,99\n"), "error", "labels.csv:2: '1,234' in 'kilos' may have");
  check_problem(table("image,kilos\na,1\nb,2,5\nc,7.5\n"), "error", "labels.csv:3: it has 3 cells, and the header 2");
  check_problem(table("image,label,split\na,x,train\nb,y,later\n"), "error", "labels.csv:3: the split 'later'");
  check_refused([&] { table("image,label\na,cat\nb,\"dog\nc,cat\n"); }, "labels.csv:3: a quote");
  check_refused([&] { table("image,label,Label\na,x,y\n"); }, "labels.csv:1: two columns");
  check_refused([&] { table("image,label\nx,cat\n"); }, "no column names images");
  check_refused([&] { open_dataset(write("labels.csv", "image,kilos\na,1.5\nb,x\nc,2.5")); }, "labels.csv:3");
  write("labels.csv", "image,label\n");
  check_refused([&] { read(); }, "labels.csv: no column names images");
  fs::remove(*this / "labels.csv");
  check_refused([&] { read(write("labels.xlsx", "PK")); }, ".xlsx file; save it as CSV");
  check_refused([&] { read(); }, ".xlsx file; save it as CSV");
}

TEST_CASE_FIXTURE(DataFolder, "an id is text, and never finds another folder's image") {
  write_images({"cats/000123.JPG", "dogs/1.png", "dogs/2.png", "birds/2.png", "dogs/extra.png"});
  write("labels.csv", "id,label\n123,cat\n000123,cat\ncats/1.png,cat\ndogs/1,dog\n2,dog\n");
  const Dataset data = read();
  CHECK(labels_of(data) == "000123.JPG=cat 1.png=dog");
  check_problem(data, "note", "labels.csv:2: left out: there is no image '123'");
  check_problem(data, "note", "labels.csv:4: left out: there is no image 'cats/1.png'");
  check_problem(data, "error", "labels.csv:6: '2' may be");
  check_problem(data, "note", "2 file(s) that are images that no label names");
}

TEST_CASE_FIXTURE(Photos, "splits come from a column or from the tables' names, and classes match by name") {
  CHECK(counts(table("image,label,Set\na,x,Train\nb,y,valid\nc,x,TEST\n")) == Shape{1, 1, 1});
  fs::remove(*this / "labels.csv");
  write("train.csv", "image,label\na,dog\nb,cat\n");
  write("test.tsv", "Label\timage\ndog\tc\n");
  write("sample_submission.csv", "image,label\nc,cat\n");
  CHECK(counts(read()) == Shape{2, 0, 1});
  CHECK(labels_of(read()) == "a.png=dog b.png=cat c.png=dog");
  write("test.tsv", "image\nc\n");
  check_problem(read(), "note", "test.tsv: left out: it has no labels");
}

TEST_CASE_FIXTURE(DataFolder, "a table without splits takes those of its images' folders") {
  write_images({"train/cafe\u0301.png", "train/b.png", "val/c.png"});
  write("labels.csv", "image,label\ncafé,x\nb,y\nc,x\n");
  CHECK(counts(read()) == Shape{2, 1, 0});
}

TEST_CASE_FIXTURE(Photos, "a model finds its tasks and classes by name, merged ones too") {
  const Dataset trained = table("image,black,blond,age\na,1,0,30\nb,0,1,41\nc,1,1,52\n", "age,hair=blond+black");
  CHECK(labels_of(trained) == "a.png=30,black b.png=41,blond c.png=52,");
  const auto other = write("other.csv", "Age,black,image,blond\n1,yes,a,no\n");
  CHECK(labels_of(open_dataset(other, trained.tasks, {.group = "patient"}, 1)) == "a.png=1,black");

  const std::vector<Task> pets{{"class", {"ant", "cat", "dog"}}};
  CHECK(open_dataset(write("pets.csv", "a.png,dog\n"), pets, {}, 1).splits[kTrain][0].labels[0] == 2);
  check_refused([&] { open_dataset(write("pets.csv", "image,label\na,emu\n"), pets, {}, 1); }, "a class 'emu'");
}

TEST_CASE_FIXTURE(DataFolder, "UTKFace's names give three labels, and a malformed one only those that are sure") {
  write_images({"UTKFace/26_1_2_20170116182109736.jpg.chip.jpg", "UTKFace/3_0_0_20170116182109737.jpg",
                "UTKFace/40_0_0_20170116182109738.jpg", "UTKFace/61_1_20170109142408075.jpg", "UTKFace/me.jpg"});
  const Dataset data = read();
  CHECK(labels_of(data) ==
        "26_1_2_20170116182109736.jpg.chip.jpg=26,female,Asian 3_0_0_20170116182109737.jpg=3,male,White "
        "40_0_0_20170116182109738.jpg=40,male,White 61_1_20170109142408075.jpg=61,,");
  check_problem(data, "note", "61_1_20170109142408075.jpg: its name is not");
  check_problem(data, "note", "me.jpg: left out");
}

TEST_CASE_FIXTURE(DataFolder, "MTFL gives four attributes, and landmarks when they are asked for") {
  write_images({"lfw/a.jpg", "lfw/b.jpg", "AFLW/c.jpg"});
  const std::string marks = " 1 2 5 4 5 1 2 4 4 5 ";
  write("training.txt", "lfw\\a.jpg" + marks + "1 2 2 3\r\n lfw\\b.jpg" + marks + "2 1 1 5\r\n \r\n");
  write("testing.txt", "AFLW/c.jpg" + marks + "1 1 3 1\nAFLW/c.jpg 1 2\n");
  CHECK(counts(read()) == Shape{2, 0, 1});
  CHECK(labels_of(read()) ==
        "a.jpg=male,no,no,frontal b.jpg=female,yes,yes,right profile c.jpg=male,yes,,left profile");
  check_problem(read(), "error", "testing.txt:1: the glasses '3' is not from 1 to 2");
  check_problem(read(), "error", "testing.txt:2: it has 3 fields");
  CHECK(labels_of(read("", "nose_x,nose_y")).starts_with("a.jpg=0.25,0.4 "));
}

TEST_CASE_FIXTURE(DataFolder, "CelebA's lists are read as text or CSV, and its attributes can be merged") {
  write_images({"img_align_celeba/1.jpg", "img_align_celeba/2.jpg", "img_align_celeba/3.jpg"});
  SUBCASE("text") {
    write("Anno/list_attr_celeba.txt",
          "3\nBlack_Hair Blond_Hair Male \n1.jpg  1 -1  1\n2.jpg -1  1 -1\n3.jpg -1 -1  1\n");
    write("Eval/list_eval_partition.txt", "1.jpg 0\n2.jpg 1\n3.jpg 2\n");
  }
  SUBCASE("CSV") {
    write("list_attr_celeba.csv", "image_id,Black_Hair,Blond_Hair,Male\n1.jpg,1,-1,1\n2.jpg,-1,1,-1\n3.jpg,-1,-1,1\n");
    write("list_eval_partition.csv", "image_id,partition\n1.jpg,0\n2.jpg,1\n3.jpg,2\n");
  }
  CHECK(counts(read()) == Shape{1, 1, 1});
  CHECK(tasks_of(read()) == "Black_Hair:no|yes Blond_Hair:no|yes Male:no|yes");
  const Dataset merged = read("", "Male,hair=Black_Hair+Blond_Hair");
  CHECK(labels_of(merged) == "1.jpg=yes,Black_Hair 2.jpg=no,Blond_Hair 3.jpg=yes,");
  check_problem(merged, "note", "'hair' is unknown in 1 row(s)");
}

}  // namespace
}  // namespace shohin::test
