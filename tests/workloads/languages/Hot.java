/** Spends its time in hotMethod. It prints "ready" once that has had time to be compiled. */
public class Hot {
    static long hotMethod(long seed) {
        for (int i = 0; i < 100000; i++)
            seed = (seed * 31 + i) % 1000003;
        return seed;
    }

    static long outerMethod(long seed) {
        for (int i = 0; i < 10; i++)
            seed = hotMethod(seed);
        return seed;
    }

    public static void main(String[] arguments) {
        long seed = 1;

        for (long round = 0; seed >= 0; round++) {
            seed = outerMethod(seed);
            if (round == 200)
                System.out.println("ready");
        }
    }
}
