package gradespool;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A class's constant pool, which names all that its code can reach. See chapter 4 of the JVM's specification. */
final class GradespoolClassFile {
    private static final int UTF8 = 1, INTEGER = 3, FLOAT = 4, LONG = 5, DOUBLE = 6, CLASS = 7, STRING = 8,
            FIELD = 9, METHOD = 10, INTERFACE_METHOD = 11, NAME_AND_TYPE = 12, METHOD_HANDLE = 15,
            METHOD_TYPE = 16, INVOKE_DYNAMIC = 18;
    private static final int COUNT_AT = 8;

    private final byte[] bytes;
    /** Where each entry's content starts, after its tag. The second half of a long or a double has 0. */
    private final int[] starts;
    private final int poolEnd;

    /** Throws for a file that is cut short, or has a kind of entry that is not known here. */
    GradespoolClassFile(byte[] bytes) {
        this.bytes = bytes;
        starts = new int[number(COUNT_AT)];
        int at = COUNT_AT + 2;
        for (int entry = 1; entry < starts.length; entry++) {
            int tag = bytes[at++];
            starts[entry] = at;
            at += switch (tag) {
                case UTF8 -> 2 + number(at);
                case CLASS, STRING, METHOD_TYPE -> 2;
                case METHOD_HANDLE -> 3;
                case INTEGER, FLOAT, FIELD, METHOD, INTERFACE_METHOD, NAME_AND_TYPE, INVOKE_DYNAMIC -> 4;
                case LONG, DOUBLE -> 8;
                default -> throw new IllegalArgumentException();
            };
            if (tag == LONG || tag == DOUBLE) {
                entry++;
            }
        }
        poolEnd = at;
    }

    private int number(int at) {
        return (bytes[at] & 0xff) << 8 | bytes[at + 1] & 0xff;
    }

    private int tag(int entry) {
        return starts[entry] == 0 ? 0 : bytes[starts[entry] - 1];
    }

    /** The entry that is an entry's first or second part. */
    private int part(int entry, int which) {
        return number(starts[entry] + 2 * which);
    }

    private String text(int entry) throws IOException {
        return new DataInputStream(new ByteArrayInputStream(bytes, starts[entry], bytes.length)).readUTF();
    }

    private String className(int entry) throws IOException {
        return text(part(entry, 0));
    }

    private String owner(int member) throws IOException {
        return className(part(member, 0));
    }

    private String name(int member) throws IOException {
        return text(part(part(member, 1), 0));
    }

    private String descriptor(int member) throws IOException {
        return text(part(part(member, 1), 1));
    }

    /** A method handle, and so a lambda or a bootstrap method, points to a member's entry. */
    private boolean entryObeys(int entry, GradespoolRules rules) throws IOException {
        return switch (tag(entry)) {
            case UTF8 -> rules.allowsText(text(entry));
            case CLASS -> rules.allowsClass(className(entry));
            case FIELD, METHOD, INTERFACE_METHOD -> rules.allowsMember(owner(entry), name(entry), descriptor(entry));
            default -> true;
        };
    }

    boolean obeys(GradespoolRules rules) throws IOException {
        for (int entry = 1; entry < starts.length; entry++) {
            if (!entryObeys(entry, rules)) {
                return false;
            }
        }
        /* After the pool: flags, this class, its superclass, and the count and list of its interfaces. */
        for (int i = 0; i < number(poolEnd + 6); i++) {
            if (!rules.allowsWhole(className(number(poolEnd + 8 + 2 * i)))) {
                return false;
            }
        }
        return rules.allowsWhole(className(number(poolEnd + 4)));
    }

    /** The class, with `standIn`'s exit method in place of System's. Two entries at the pool's end name it. */
    byte[] withExitOf(String standIn) throws IOException {
        ByteArrayOutputStream longer = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(longer);
        out.write(bytes, 0, poolEnd);
        out.writeByte(UTF8);
        out.writeUTF(standIn);
        out.writeByte(CLASS);
        out.writeShort(starts.length);
        out.write(bytes, poolEnd, bytes.length - poolEnd);

        ByteBuffer changed = ByteBuffer.wrap(longer.toByteArray());
        if (starts.length + 2 > Character.MAX_VALUE) {
            throw new IllegalArgumentException();
        }
        changed.putShort(COUNT_AT, (short) (starts.length + 2));
        for (int entry = 1; entry < starts.length; entry++) {
            if (tag(entry) == METHOD && owner(entry).equals("java/lang/System") && name(entry).equals("exit")) {
                changed.putShort(starts[entry], (short) (starts.length + 1));
            }
        }
        return changed.array();
    }
}
