"""
One first-year exercise in each language: read a class's marks, and print a ranked report. NUMBER makes each
submission distinct.
"""

C = r"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST 100

typedef struct {
    char name[32];
    int total;
} Student;

static char letter(int total) {
    if (total >= 270) return 'A';
    if (total >= 210) return 'B';
    if (total >= 150) return 'C';
    return 'F';
}

static int by_rank(const void *first, const void *second) {
    const Student *a = first, *b = second;
    if (a->total != b->total) return b->total - a->total;
    return strcmp(a->name, b->name);
}

static int read_class(Student *class) {
    int count, mark;
    if (scanf("%d", &count) != 1 || count > MOST) exit(1 + NUMBER % 100);
    for (int i = 0; i < count; i++) {
        scanf("%31s", class[i].name);
        class[i].total = 0;
        for (int exam = 0; exam < 3; exam++) {
            scanf("%d", &mark);
            class[i].total += mark;
        }
    }
    return count;
}

int main(void) {
    Student class[MOST];
    int count = read_class(class), sum = 0;
    qsort(class, count, sizeof *class, by_rank);
    for (int i = 0; i < count; i++) {
        printf("%d. %s %d %c\n", i + 1, class[i].name, class[i].total, letter(class[i].total));
        sum += class[i].total;
    }
    printf("Mean: %.2f\n", (double)sum / count);
    return 0;
}
"""

CPP = r"""// Ranks a class.
INCLUDES
using namespace std;

class Student {
public:
    explicit Student(const string &name) : name(name) {}
    void addMark(int mark) { marks.push_back(mark); }
    const string &getName() const { return name; }

    int total() const {
        int sum = 0;
        for (int mark : marks) sum += mark;
        return sum;
    }

    char letter() const {
        if (total() >= 270) return 'A';
        if (total() >= 210) return 'B';
        if (total() >= 150) return 'C';
        return 'F';
    }

private:
    string name;
    vector<int> marks;
};

bool ranksBefore(const Student &a, const Student &b) {
    if (a.total() != b.total()) return a.total() > b.total();
    return a.getName() < b.getName();
}

vector<Student> readClass(int count) {
    vector<Student> students;
    for (int i = 0; i < count; i++) {
        string name;
        cin >> name;
        Student student(name);
        for (int exam = 0; exam < 3; exam++) {
            int mark;
            cin >> mark;
            student.addMark(mark);
        }
        students.push_back(student);
    }
    return students;
}

int main() {
    int count, sum = 0, rank = 0;
    if (!(cin >> count)) return NUMBER;
    vector<Student> students = readClass(count);
    sort(students.begin(), students.end(), ranksBefore);
    for (const Student &student : students) {
        cout << ++rank << ". " << student.getName() << " " << student.total() << " " << student.letter() << endl;
        sum += student.total();
    }
    cout << "Mean: " << fixed << setprecision(2) << double(sum) / count << endl;
}
"""

PYTHON = '''"""Ranks a class. Submission NUMBER."""


class Student:
    def __init__(self, name, marks):
        self.name = name
        self.marks = marks

    def total(self):
        return sum(self.marks)


def letter(total):
    if total >= 270:
        return "A"
    elif total >= 210:
        return "B"
    elif total >= 150:
        return "C"
    return "F"


def mean(totals):
    return sum(totals) / len(totals)


def read_class():
    students = []
    for _ in range(int(input())):
        name, *marks = input().split()
        students.append(Student(name, [int(mark) for mark in marks]))
    return students


def main():
    students = read_class()
    students.sort(key=lambda student: (-student.total(), student.name))
    for rank, student in enumerate(students, 1):
        print(f"{rank}. {student.name} {student.total()} {letter(student.total())}")
    print(f"Mean: {mean([student.total() for student in students]):.2f}")


if __name__ == "__main__":
    main()
'''

PANDAS = '''"""Summarises a class. Submission NUMBER."""
import numpy as np
import pandas as pd

EXAMS = ["first", "second", "third"]
BOUNDS = np.array([150, 210, 270])
LETTERS = np.array(list("FCBA"))


def read_class(rows):
    return pd.DataFrame(rows, columns=["name", *EXAMS])


def with_totals(table):
    table = table.copy()
    table["total"] = table[EXAMS].sum(axis=1)
    return table


def with_letters(table):
    table = table.copy()
    table["letter"] = LETTERS[np.searchsorted(BOUNDS, table["total"], side="right")]
    return table


def ranked(table):
    return table.sort_values(["total", "name"], ascending=[False, True])


def spread(table):
    return float(np.std(table["total"]))


def summary(rows):
    table = ranked(with_letters(with_totals(read_class(rows))))
    best = table.iloc[0]
    if spread(table) < 0:
        raise ValueError("impossible")
    return [best["name"], int(best["total"]), best["letter"]]
'''

JAVA = """import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;

/** Ranks a class. */
public class Main {
    static final int SUBMISSION = NUMBER;

    static class Student implements Comparable<Student> {
        final String name;
        int total;

        Student(String name) {
            this.name = name;
        }

        @Override
        public int compareTo(Student other) {
            return total != other.total ? other.total - total : name.compareTo(other.name);
        }
    }

    static char letter(int total) {
        if (total >= 270) return 'A';
        if (total >= 210) return 'B';
        if (total >= 150) return 'C';
        return 'F';
    }

    static List<Student> readClass(Scanner input) {
        List<Student> students = new ArrayList<>();
        for (int left = input.nextInt(); left > 0; left--) {
            Student student = new Student(input.next());
            for (int exam = 0; exam < 3; exam++) {
                student.total += input.nextInt();
            }
            students.add(student);
        }
        return students;
    }

    public static void main(String[] arguments) {
        List<Student> students = readClass(new Scanner(System.in));
        int rank = 0, sum = 0;
        students.sort(null);
        for (Student student : students) {
            System.out.println(++rank + ". " + student.name + " " + student.total + " " + letter(student.total));
            sum += student.total;
        }
        System.out.printf("Mean: %.2f%n", (double) sum / students.size());
    }
}
"""

CPP_HEADER = "char letter(int total);\n"
CPP_LIBRARY = '#include "marks.h"\n' + CPP.replace("int main", "int report") + """
char letter(int total) {
    Student student("anybody");
    student.addMark(total);
    return student.letter();
}
"""
