import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.*;
import java.util.Properties;

/** Runs Debezium with the properties in the first file, and appends its events to the second, until standard input ends. */
public class Debezium {
    public static void main(String[] arguments) throws Exception {
        Properties properties = new Properties();
        properties.load(new FileReader(arguments[0]));
        PrintStream events = new PrintStream(new FileOutputStream(arguments[1], true), true, "UTF-8");
        try (var engine = DebeziumEngine.create(Json.class).using(properties).notifying(event -> events.println(event.value())).build()) {
            new Thread(engine).start();
            System.in.readAllBytes();
        }
        System.exit(0);
    }
}
