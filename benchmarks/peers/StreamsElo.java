import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Elo in arrival order on Kafka Streams. Arguments: broker, topic, name, state folder, events. */
public class StreamsElo implements Processor<String, byte[], Void, Void> {
    private static final JsonFactory JSON = new JsonFactory();
    private static long total;
    private static long applied;
    private KeyValueStore<String, Double> elo;

    public static void main(String[] args) {
        total = Long.parseLong(args[4]);
        Properties config = new Properties();
        config.put("bootstrap.servers", args[0]);
        config.put("application.id", args[2]);
        config.put("state.dir", args[3]);
        config.put("num.stream.threads", 1);
        config.put("processing.guarantee", "exactly_once_v2");
        config.put("commit.interval.ms", 1000);
        config.put("statestore.cache.max.bytes", 256 << 20);

        Topology topology = new Topology()
            .addSource("games", Serdes.String().deserializer(), Serdes.ByteArray().deserializer(), args[1])
            .addProcessor("rate", StreamsElo::new, "games")
            .addStateStore(
                Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("elo"), Serdes.String(), Serdes.Double())
                    .withCachingEnabled(),
                "rate");
        KafkaStreams streams = new KafkaStreams(topology, config);
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }

    @Override
    public void init(ProcessorContext<Void, Void> context) {
        elo = context.getStateStore("elo");
    }

    @Override
    public void process(Record<String, byte[]> record) {
        String home = null, away = null;
        double homeScore = 0, awayScore = 0;
        try (JsonParser game = JSON.createParser(record.value())) {
            game.nextToken();
            for (String field; (field = game.nextFieldName()) != null; ) {
                game.nextToken();
                switch (field) {
                    case "home" -> home = record.key() + "|" + game.getText();
                    case "away" -> away = record.key() + "|" + game.getText();
                    case "home_score" -> homeScore = game.getDoubleValue();
                    case "away_score" -> awayScore = game.getDoubleValue();
                    default -> game.skipChildren();
                }
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        double homeElo = rating(home), awayElo = rating(away);
        double result = (Math.signum(homeScore - awayScore) + 1) / 2;
        double gain = 32 * (result - 1 / (1 + Math.pow(10, (awayElo - homeElo) / 400)));
        elo.put(home, homeElo + gain);
        elo.put(away, awayElo - gain);
        if (++applied % 10_000 == 0 || applied == total) {
            System.out.println("applied " + applied);
        }
    }

    private double rating(String team) {
        Double rating = elo.get(team);
        return rating == null ? 1500 : rating;
    }
}
