import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/**
 * Elo in arrival order on Kafka Streams. Arguments: broker, topic, name, state folder, events.
 *
 * <p>With -Dtuned=true it polls and fetches more at once, parses doubles the fast way, uses exp for
 * pow, and keeps ratings in a HashMap that is flushed to the logged store before each commit.
 */
public class StreamsElo implements Processor<String, byte[], Void, Void> {
    private static final boolean TUNED = Boolean.getBoolean("tuned");
    private static final double SLOPE = Math.log(10) / 400;
    private static final JsonFactory JSON =
        JsonFactory.builder().configure(StreamReadFeature.USE_FAST_DOUBLE_PARSER, TUNED).build();
    private static long total;
    private static long applied;
    private KeyValueStore<String, Double> elo;
    /** Each team's rating, and then 1 if the store lacks it. */
    private final Map<String, double[]> ratings = new HashMap<>();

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
        if (TUNED) {
            config.put("max.poll.records", 20_000);
            config.put("max.partition.fetch.bytes", 4 << 20);
        }

        var store = Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("elo"), Serdes.String(), Serdes.Double());
        Topology topology = new Topology()
            .addSource("games", Serdes.String().deserializer(), Serdes.ByteArray().deserializer(), args[1])
            .addProcessor("rate", StreamsElo::new, "games")
            .addStateStore(TUNED ? store : store.withCachingEnabled(), "rate");
        KafkaStreams streams = new KafkaStreams(topology, config);
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }

    @Override
    public void init(ProcessorContext<Void, Void> context) {
        elo = context.getStateStore("elo");
        if (TUNED) {
            ((StateStoreContext) context).register(new Flusher(context), (key, value) -> {});
        }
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
        double result = (Math.signum(homeScore - awayScore) + 1) / 2;
        if (TUNED) {
            double[] homeElo = held(home), awayElo = held(away);
            double gain = 32 * (result - 1 / (1 + Math.exp(SLOPE * (awayElo[0] - homeElo[0]))));
            homeElo[0] += gain;
            awayElo[0] -= gain;
            homeElo[1] = awayElo[1] = 1;
        } else {
            double homeElo = rating(home), awayElo = rating(away);
            double gain = 32 * (result - 1 / (1 + Math.pow(10, (awayElo - homeElo) / 400)));
            elo.put(home, homeElo + gain);
            elo.put(away, awayElo - gain);
        }
        if (++applied % 10_000 == 0 || applied == total) {
            System.out.println("applied " + applied);
        }
    }

    private double rating(String team) {
        Double rating = elo.get(team);
        return rating == null ? 1500 : rating;
    }

    private double[] held(String team) {
        double[] rating = ratings.get(team);
        if (rating == null) {
            ratings.put(team, rating = new double[] {rating(team), 0});
        }
        return rating;
    }

    /** Streams flushes each of a task's cached stores before it commits. This one is the HashMap. */
    private class Flusher implements StateStore, CachedStateStore<Void, Void> {
        private final InternalProcessorContext<?, ?> context;

        Flusher(ProcessorContext<Void, Void> context) {
            this.context = (InternalProcessorContext<?, ?>) context;
        }

        public void flushCache() {
            context.setRecordContext(new ProcessorRecordContext(System.currentTimeMillis(), -1, -1, null, new RecordHeaders()));
            ratings.forEach((team, rating) -> {
                if (rating[1] == 1) {
                    elo.put(team, rating[0]);
                    rating[1] = 0;
                }
            });
        }

        public String name() { return "flusher"; }
        public void init(StateStoreContext context, StateStore root) {}
        public void close() {}
        public void clearCache() {}
        public boolean persistent() { return false; }
        public boolean isOpen() { return true; }
        public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean old) { return false; }
    }
}
