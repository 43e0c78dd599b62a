import java.util.Scanner;

public class Main {
    static String initials(String name) {
        return name.replaceAll("(\\S)\\S*\\s*", "$1").toUpperCase();
    }

    public static void main(String[] args) {
        System.out.println(initials(new Scanner(System.in).nextLine()));
    }
}
