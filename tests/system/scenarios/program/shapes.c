/* Every form of write puts the same bytes in the same places, and touches nothing around them. */
#include "scenario.h"

#include <dlfcn.h>
#include <string.h>

enum {
    CANVAS = 4 * MIB
};

/* Device memory, and what it should hold. */
static struct {
    unsigned char *device, *expected, *actual;
} canvas;

struct box {
    size_t offset, width, height, depth, pitch, slice_rows; /* offset, width and pitch in bytes */
};

static void canvas_start(void)
{
    canvas.device = (unsigned char *)device_words(CANVAS / sizeof(word));
    canvas.expected = (unsigned char *)pageable_words(CANVAS / sizeof(word));
    canvas.actual = (unsigned char *)pageable_words(CANVAS / sizeof(word));
}

static void expect_canvas(void)
{
    MUST(cudaMemcpy(canvas.actual, canvas.device, CANVAS, cudaMemcpyDeviceToHost));
    if (memcmp(canvas.actual, canvas.expected, CANVAS) == 0)
        return;
    size_t first_wrong_byte = 0;
    while (canvas.actual[first_wrong_byte] == canvas.expected[first_wrong_byte])
        first_wrong_byte++;
    EXPECT_EQ(first_wrong_byte, CANVAS);
}

static void repeat(unsigned char *dst, size_t size, const void *value, size_t value_size)
{
    for (size_t done = 0; done < size; done += value_size)
        memcpy(dst + done, value, size - done < value_size ? size - done : value_size);
}

static void paint(struct box box, const void *value, size_t value_size)
{
    for (size_t z = 0; z < box.depth; z++)
        for (size_t y = 0; y < box.height; y++)
            repeat(canvas.expected + box.offset + (z * box.slice_rows + y) * box.pitch, box.width,
                   value, value_size);
}

static void expect_box(struct box box, const void *value, size_t value_size)
{
    paint(box, value, value_size);
    expect_canvas();
}

static void set_line(size_t offset, size_t count, size_t element, word value)
{
    CUdeviceptr dst = (CUdeviceptr)(canvas.device + offset);
    if (element == 1)
        MUST(cudaMemset((void *)dst, (int)value, count));
    else if (element == 2)
        MUST(DRIVER(cuMemsetD16)(dst, (unsigned short)value, count));
    else
        MUST(DRIVER(cuMemsetD32)(dst, value, count));
    expect_box((struct box){offset, count * element, 1, 1, 0, 0}, &value, element);
}

void memsets_of_lines(void)
{
    static const size_t counts[] = {1, 3, 17, 4099, 100001};
    canvas_start();
    word value = 0x80000000; /* -0.0f */
    for (size_t element = 1; element <= 4; element *= 2) {
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
            set_line(element * i, counts[i], element, value);
            value = value * 31 + 0x7fc01235;
        }
    }
    set_line(4, 2, 4, 0x80000000);
}

static void set_rows(struct box box, size_t element, word value)
{
    CUdeviceptr dst = (CUdeviceptr)(canvas.device + box.offset);
    size_t count = box.width / element;
    if (element == 1)
        MUST(cudaMemset2D((void *)dst, box.pitch, (int)value, count, box.height));
    else if (element == 2)
        MUST(DRIVER(cuMemsetD2D16)(dst, box.pitch, (unsigned short)value, count, box.height));
    else
        MUST(DRIVER(cuMemsetD2D32)(dst, box.pitch, value, count, box.height));
    expect_box(box, &value, element);
}

void memsets_of_rows(void)
{
    static const struct box boxes[] = {
        {0, 64, 8000, 1, 512, 0}, {12, 4, 3000, 1, 36, 0},    {4, 100, 1, 1, 128, 0},
        {8, 512, 9, 1, 512, 0},   {20, 5000, 30, 1, 5120, 0},
    };
    canvas_start();
    word value = 0x04030201;
    for (size_t element = 1; element <= 4; element *= 2)
        for (size_t i = 0; i < sizeof boxes / sizeof *boxes; i++)
            set_rows(boxes[i], element, value += 0x01010101);
    set_rows((struct box){3, 7, 5000, 1, 13, 0}, 1, 0x5a);
}

void memsets_of_boxes(void)
{
    static const struct box boxes[] = {
        {0, 800, 20, 40, 1024, 32},
        {5, 3, 7, 9, 64, 8},
        {0, 256, 16, 16, 256, 16},
        {64, 40, 16, 30, 128, 16},
    };
    canvas_start();
    for (size_t i = 0; i < sizeof boxes / sizeof *boxes; i++) {
        struct box box = boxes[i];
        unsigned char value = (unsigned char)(i + 1);
        struct cudaPitchedPtr dst = {canvas.device + box.offset, box.pitch, box.width,
                                     box.slice_rows};
        MUST(cudaMemset3D(dst, value, (struct cudaExtent){box.width, box.height, box.depth}));
        expect_box(box, &value, 1);
    }
}

enum interruption {
    BY_NOTHING,
    BY_A_READER,
    BY_A_WRITER,
    BY_A_SYNCHRONISE,
    BY_TIME,
    BY_ANOTHER_VALUE,
    BY_A_GAP,
    INTERRUPTIONS
};

/* cudaMemset3D reaches the driver as a 2D memset for each slice, which invites merging them. */
static void set_slices(enum interruption interruption, word *seen, cudaStream_t stream)
{
    enum {
        PITCH = 256,
        WIDTH = 40,
        HEIGHT = 20,
        SLICE = 32 * PITCH,
        HALFWAY = 10
    };
    unsigned char value = (unsigned char)(1 + 2 * interruption);
    size_t at = 0;
    word next_before = 0;
    slow_work(NULL);
    for (size_t slice = 0; slice < 2 * HALFWAY - interruption; slice++, at += SLICE) {
        switch (slice == HALFWAY ? interruption : BY_NOTHING) {
        case BY_A_READER:
            memcpy(&next_before, canvas.expected + at, sizeof next_before);
            LAUNCH(add, stream, .dst = seen, .src = (word *)(canvas.device + at));
            break;
        case BY_A_WRITER:
            LAUNCH(store, stream, .dst = (word *)(canvas.device + at), .value = 7);
            break;
        case BY_A_SYNCHRONISE:
            MUST(cudaStreamSynchronize(NULL));
            break;
        case BY_TIME:
            for (int i = 0; i < 2 * SLOW_US / 1000; i++)
                let_time_pass();
            break;
        case BY_ANOTHER_VALUE:
            value++;
            break;
        case BY_A_GAP:
            at += SLICE;
            break;
        default:
            break;
        }
        MUST(cudaMemset2D(canvas.device + at, PITCH, value, WIDTH, HEIGHT));
        paint((struct box){at, WIDTH, HEIGHT, 1, PITCH, 0}, &value, 1);
    }
    expect_canvas();
    if (interruption == BY_A_READER)
        EXPECT_EQ(download(seen), next_before);
}

void interrupted_runs_of_slices(void)
{
    canvas_start();
    word *seen = device_words(1);
    cudaStream_t stream = blocking_stream();
    for (enum interruption interruption = 0; interruption < INTERRUPTIONS; interruption++)
        set_slices(interruption, seen, stream);
}

void narrow_memset_stays_between_kernels(void)
{
    word *x = device_words(MIB_WORDS);
    word *seen = device_words(2);
    word *last_row = x + MIB_WORDS - 128;
    LAUNCH(add, NULL, .dst = seen, .src = last_row, .value = 1, SLOWLY);
    MUST(cudaMemset2D(x, 512, 1, 16, MIB / 512));
    LAUNCH(add, NULL, .dst = seen + 1, .src = last_row);
    EXPECT_EQ(download(seen), 1);
    EXPECT_EQ(download(seen + 1), 0x01010101);
}

/* Uploads what the canvas should hold there, from a source that is spoilt straight after. */
static void upload_expected(size_t offset, size_t size)
{
    memcpy(canvas.actual, canvas.expected + offset, size);
    MUST(cudaMemcpy(canvas.device + offset, canvas.actual, size, cudaMemcpyHostToDevice));
    memset(canvas.actual, 0xee, size);
    expect_canvas();
}

void constant_uploads(void)
{
    /* -0.0f and a NaN with a payload come first. */
    static const word element[] = {0x80000000, 0x7fa12345, 3, 0x04050607, 8, 9};
    static const size_t element_sizes[] = {1, 4, 8, 12, 16, 24, 7};
    canvas_start();
    for (size_t i = 0; i < sizeof element_sizes / sizeof *element_sizes; i++) {
        size_t offset = i % 3 == 2 ? i : 0;
        size_t size = CANVAS - MIB + (i % 2 ? 0 : 3);
        repeat(canvas.expected + offset, size, element, element_sizes[i]);
        upload_expected(offset, size);
    }
}

void nearly_constant_uploads(void)
{
    enum {
        SIZE = CANVAS - MIB
    };
    static const size_t odd_bytes[] = {0, 5, 4096, 70001, SIZE / 2 + 1, SIZE - 4097, SIZE - 1};
    canvas_start();
    repeat(canvas.expected, SIZE, &(float){1}, sizeof(float));
    for (size_t i = 0; i < sizeof odd_bytes / sizeof *odd_bytes; i++) {
        canvas.expected[odd_bytes[i]] ^= 0x80;
        upload_expected(0, SIZE);
        canvas.expected[odd_bytes[i]] ^= 0x80;
    }
}

void constant_upload_keeps_its_place(void)
{
    word *x = device_words(CANVAS / sizeof(word));
    word *source = pageable_words(CANVAS / sizeof(word));
    word *pinned = pinned_words(1);
    memset(source, 1, CANVAS);
    LAUNCH(add, blocking_stream(), .dst = pinned, .src = x, .value = 7, SLOWLY);
    MUST(cudaMemcpy(x, source, CANVAS, cudaMemcpyHostToDevice));
    EXPECT_EQ(*pinned, 7);
    EXPECT_EQ(download(x), 0x01010101);
}

/* The source is constant when the call is made, and not when the copy runs. */
void constant_upload_sees_a_download_into_its_source(void)
{
    word *x = device_words(CANVAS / sizeof(word));
    word *y = device_words(1);
    word *pinned = pinned_words(CANVAS / sizeof(word));
    LAUNCH(store, NULL, .dst = y, .value = 7, SLOWLY);
    MUST(cudaMemcpyAsync(pinned + 1000, y, sizeof(word), cudaMemcpyDeviceToHost, NULL));
    MUST(cudaMemcpy(x, pinned, CANVAS, cudaMemcpyHostToDevice));
    EXPECT_EQ(download(x + 1000), 7);
}

typedef int fill_function(void *, const void *, size_t, size_t, cudaStream_t);

static fill_function *preloaded_fill(void)
{
    fill_function *fill = (fill_function *)dlsym(RTLD_DEFAULT, "asyncfill_fill");
    EXPECT(fill);
    return fill;
}

void typed_fill_under_the_preload(void)
{
    static const word element[] = {1, 2, 3};
    canvas_start();
    LAUNCH(store, NULL, .dst = (word *)canvas.device + 1, .value = 7, SLOWLY);
    upload((word *)canvas.device + 2, 8);
    MUST(preloaded_fill()(canvas.device + 4, element, sizeof element, 1000, NULL));
    expect_box((struct box){4, 1000 * sizeof element, 1, 1, 0, 0}, element, sizeof element);
}

void typed_fill_takes_part_in_the_order(void)
{
    fill_function *fill = preloaded_fill();
    cudaStream_t streams[] = {non_blocking_stream(), blocking_stream(), blocking_stream()};
    word *x = device_words(5);
    word *seen = device_words(5);
    word *other = device_words(5);
    MUST(fill(other, &(word){1}, sizeof(word), 1, NULL));

    LAUNCH(store, NULL, .dst = x, .value = 7, SLOWLY);
    upload(other, 2);
    MUST(fill(x, &(word){8}, sizeof(word), 1, streams[0]));
    MUST(cudaStreamSynchronize(streams[0]));
    EXPECT_EQ(download(x), 8);

    slow_work(streams[1]);
    MUST(fill(x, &(word){9}, sizeof(word), 1, streams[1]));
    MUST(cudaMemset(other, 0, sizeof(word)));
    LAUNCH(add, streams[2], .dst = seen, .src = x);
    EXPECT_EQ(download(seen), 9);

    MUST(cudaDeviceSynchronize());
    word *pinned = pinned_words(1);
    MUST(fill(pinned, &(word){10}, sizeof(word), 1, streams[1]));
    upload(other, 3);
    EXPECT_EQ(*pinned, 10);
}
