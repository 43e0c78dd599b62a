import static org.junit.jupiter.api.Assertions.*;

import java.util.*;
import java.util.stream.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Uses what JUnit tests usually use, so that those classes are archived. */
public class GradespoolWarmTest {
    @BeforeEach
    void prints() {
        System.out.printf("%d %.2f %s%n", new Scanner("1").nextInt(), 2.5, "sum " + System.nanoTime());
    }

    @Test
    void passes() {
        assertEquals("a", Stream.of("a").sorted().collect(Collectors.joining()));
        assertThrows(NoSuchElementException.class, () -> new LinkedList<String>().getFirst());
        assertArrayEquals(new int[0], new int[0]);
        assertFalse(false);
        assertTrue(true);
    }

    @ParameterizedTest
    @ValueSource(ints = 1)
    void fails(int number) {
        assertEquals(0, number);
    }

    public static class Vintage {
        @org.junit.Test
        public void fails() {
            org.junit.Assert.assertEquals(0, 1);
        }
    }

    public static void main(String[] arguments) {
        gradespool.GradespoolJUnit.run("[engine:junit-jupiter]/[class:GradespoolWarmTest]", 0);
        gradespool.GradespoolJUnit.run("[engine:junit-vintage]/[runner:GradespoolWarmTest$Vintage]", 0);
    }
}
