#include "data_folder.h"

namespace shohin::test {
namespace {

struct Roboflow : DataFolder {
  Roboflow() {
    write_images({"train/images/a.jpg", "valid/images/b.jpg"});
    write("train/labels/a.txt", "0 0.5 0.5 0.2 0.4\n");
    write("valid/labels/b.txt", "");
    configure("nc: 2\nnames: [007, no]");
  }

  void configure(const std::string& classes) const {
    write("data.yaml", "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n" + classes);
  }
  Dataset rows(const std::string& text) const {
    write("train/labels/a.txt", text);
    return read();
  }
};

TEST_CASE_FIXTURE(Roboflow, "a YOLO export's splits are found beside its file, or the paths tried are listed") {
  for (const char* name : {"", "data.yaml"}) {
    CHECK(counts(read(name)) == Shape{1, 1, 0});
    CHECK(labels_of(read(name)) == "a.jpg=007(40 30 60 70) b.jpg=");
  }
  check_problem(read(), "note",
                "data.yaml:3: the test images are not there; tried " + (*this / "test/images").string());
  write("data.yaml", "path: C:\\old\\set\ntrain: train\\images\nval: [/content/set/valid/images]\nnc: 1");
  CHECK(counts(read()) == Shape{1, 1, 0});
  write("list.txt", "./train/images/a.jpg\n./valid/images/b.jpg\n");
  write("data.yaml", "train: list.txt\nval: list.txt\nnc: 1");
  CHECK(labels_of(read()) == "a.jpg=0(40 30 60 70) b.jpg=");
  check_problem(read(), "note", "its val is its train");
  write("data.yaml", "nc: 1\ntrain: ../images/train");
  check_refused([&] { read(); }, "data.yaml:2: the train images are not there; tried");
}

TEST_CASE_FIXTURE(Roboflow, "YOLO's names stay text, as a list or a map") {
  CHECK(tasks_of(read()) == "boxes:007|no");
  configure("names:\n  1: 1e3\n  0: yes");
  CHECK(tasks_of(read()) == "boxes:yes|1e3");
  configure("nc: 3");
  CHECK(tasks_of(read()) == "boxes:0|1|2");
  configure("nc: 3\nnames: [a, b]");
  check_refused([&] { read(); }, "data.yaml:4: nc is 3, but there are 2 names");
  configure("names: {0: a, 2: b}");
  check_refused([&] { read(); }, "'2' is not a number from 0 to 1");
}

TEST_CASE_FIXTURE(Roboflow, "each YOLO row is a box or a polygon, and is clipped or dropped with a note") {
  const Dataset data = rows("1 0.1 0.2 0.5 0.2 0.3 0.9\r\n\r\n0.0\t0.93 0.5 0.2 0.2\n1 0.5 0.5 0 0.1");
  CHECK(labels_of(data) == "a.jpg=no(10 20 50 90),007(83 40 100 60) b.jpg=");
  check_problem(data, "note", "a.txt:3: clipped");
  check_problem(data, "note", "a.txt:4: dropped");
  CHECK(data.problems.errors() == 0);
}

TEST_CASE_FIXTURE(Roboflow, "a YOLO row that cannot be right is an error at its line") {
  check_problem(rows("\n0 120 80 30 40"), "error", "a.txt:2: 120 is far outside 0 to 1; divide pixels");
  check_problem(rows("0 0,5 0,5 0,2 0,2"), "error", "a.txt:1: '0,5' has a comma");
  check_problem(rows("2 0.5 0.5 0.2 0.2"), "error", "a.txt:1: the class 2 is not in the list");
  check_problem(rows("cat 0.5 0.5 0.2 0.2"), "error", "a.txt:1: 'cat' is not a number");
  check_problem(rows("0 0.5 0.5 0.2 nan"), "error", "'nan' is not a number");
  check_problem(rows("0 0.5 0.5 0.2 0.2 0.9"), "error", "a.txt:1: it has 6 fields");
}

TEST_CASE_FIXTURE(DataFolder, "YOLO's labels are found beside their images, or under the right 'images'") {
  write_images({"images/set/images/train/a.jpg.jpg", "images/set/images/train/none.jpg", "flat/b.JPG"});
  write("images/set/labels/train/a.jpg.txt", "1 0.5 0.5 1 1");
  write("images/set/labels/train/orphan.txt", "0 0.5 0.5 1 1");
  const Dataset data = read("images/set");
  CHECK(labels_of(data) == "a.jpg.jpg=1(0 0 100 100) none.jpg=");
  check_problem(data, "note", "none.jpg: 1 image(s) in its folder have no label file");
  check_problem(data, "note", "orphan.txt: left out 1 file(s) that are labels of no image");
  write("flat/b.txt", "1 0.5 0.5 1 1");
  write("flat/classes.txt", "cat\r\nbig dog\r\n");
  CHECK(labels_of(read("flat")) == "b.JPG=big dog(0 0 100 100)");
}

std::string coco(const std::string& image, const std::string& annotations, const std::string& categories) {
  return fmt::format("{{\"info\": {{\"a\": {{}}}}, \"images\": [{}],\n\"annotations\": [\n{}], \"categories\": [{}]}}",
                     image, annotations, categories);
}

TEST_CASE_FIXTURE(DataFolder, "COCO's categories match by name across files, and its ids and crowds are kept") {
  write_images({"train2017/a.jpg", "val2017/a.jpg"});
  write("annotations/instances_train2017.json",
        coco(R"({"id": 9, "file_name": "a.jpg", "width": 20, "height": 10})",
             R"({"image_id": 9, "category_id": 7, "segmentation": [[1, 2]], "bbox": [2, 2, 8, 4], "iscrowd": 1})",
             R"({"id": 3, "name": "cat"}, {"id": 7, "name": "dog"})"));
  write("annotations/instances_val2017.json",
        coco(R"({"id": "x", "file_name": "a.jpg"})", R"({"image_id": "x", "category_id": 1, "bbox": [0, 0, 10, 10]})",
             R"({"id": 1, "name": "dog"})"));
  const Dataset data = read();
  CHECK(labels_of(data) == "a.jpg=dog(0 0 50 100) a.jpg=dog(10 20 50 60)");
  CHECK(data.splits[kVal].at(0).file.ends_with("val2017/a.jpg"));
  CHECK(data.splits[kTrain].at(0).id == 9);
  CHECK(data.splits[kTrain].at(0).boxes.at(0).crowd);
  CHECK(data.class_ids == std::vector<Index>{3, 7});
  CHECK(data.problems.all().empty());

  const std::vector<Task> tasks{{"boxes", {"dog", "emu"}, Task::Kind::detection}};
  const Dataset for_model = open_dataset(*this / "annotations/instances_train2017.json", tasks, {}, 1);
  CHECK(labels_of(for_model) == "a.jpg=dog(10 20 50 60)");
  CHECK(for_model.class_ids == std::vector<Index>{7, -1});
}

TEST_CASE_FIXTURE(DataFolder, "what is wrong in COCO's file is named with its line") {
  write_images({"a.jpg"});
  write("boxes.json", coco(R"({"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "gone.jpg"})",
                           R"({"image_id": 1, "category_id": 5, "bbox": [1, 1, 2, 2]},
                              {"image_id": 8, "category_id": 1, "bbox": [1, 1, 2, 2]},
                              {"image_id": 1, "category_id": 1, "bbox": [1, 1, 2]},
                              {"image_id": 1, "category_id": 1, "bbox": [0.1, 0.1, 0.2, 0.2]})",
                           R"({"id": 1, "name": "cat"})"));
  const Dataset data = read();
  check_problem(data, "note", "boxes.json:1: left out: there is no image 'gone.jpg'");
  check_problem(data, "error", "boxes.json:3: an annotation has the category 5");
  check_problem(data, "note", "boxes.json:4: left out an annotation of the image 8");
  check_problem(data, "error", "boxes.json:5: an entry of 'annotations' needs");
  check_problem(data, "error", "boxes.json:6: a box is in fractions");
  write("boxes.json", coco("", "{,", ""));
  check_refused([&] { read(); }, "line 3");
  write("boxes.json", coco("", std::string(1000, '['), ""));
  check_refused([&] { read(); }, "nested more than");
}

std::string voc_object(const std::string& name, const std::string& right, bool difficult = false) {
  return fmt::format(
      "\n<object><name>{}</name><difficult>{:d}</difficult><bndbox><xmin>2</xmin><ymin>1</ymin>"
      "<xmax>{}</xmax><ymax>5</ymax></bndbox></object>",
      name, difficult, right);
}

TEST_CASE_FIXTURE(DataFolder, "Pascal VOC is split by its lists, and its classes are in the order of their names") {
  write_images({"JPEGImages/a.jpg", "JPEGImages/b.jpg", "JPEGImages/c.jpg", "JPEGImages/d.jpg"});
  write("Annotations/a.xml", "<annotation><filename>b.jpg</filename><size><width>40</width><height>20</height></size>" +
                                 voc_object("R&amp;D", "10", true) + voc_object("ant", "2") + "</annotation>");
  write("Annotations/b.xml", "<annotation>" + voc_object(" Bee ", "10.0") + voc_object("ant", "1,5") + "</annotation>");
  write("Annotations/c.xml", "<annotation>\n<object></annotation>");
  write("Annotations/d.xml", "<annotation/>");
  write("ImageSets/Main/trainval.txt", "a\r\nc\r\ne\r\n");
  write("ImageSets/Main/test.txt", "b\n");
  const Dataset data = read();
  CHECK(tasks_of(data) == "boxes:Bee|R&D|ant");
  CHECK(labels_of(data) == "a.jpg=R&D(5 5 25 25) b.jpg=Bee(10 10 50 50)");
  CHECK(data.splits[kTrain].at(0).boxes.at(0).difficult);
  check_problem(data, "note", "a.xml:3: dropped");
  check_problem(data, "error", "b.xml:3: an object needs");
  check_problem(data, "error", "c.xml:2: its XML is damaged");
  check_problem(data, "note", "d.xml: left out 1 file(s) that are in no list");
  check_problem(data, "note", "trainval.txt:3: left out: there is no e.xml");
}

TEST_CASE_FIXTURE(DataFolder, "Pascal VOC's files may lie beside their images, in a folder for each split") {
  write_images({"train/a.jpg", "valid/a.jpg"});
  write("train/a.xml", "<annotation>" + voc_object("ant", "4") + "</annotation>");
  write("valid/a.xml", "<annotation/>");
  CHECK(counts(read()) == Shape{1, 1, 0});
  CHECK(labels_of(read()) == "a.jpg= a.jpg=ant(10 10 20 50)");
}

}  // namespace
}  // namespace shohin::test
