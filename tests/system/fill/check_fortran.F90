! Each fill is mirrored by an assignment to a host array, and the two whole arrays are compared.
#define EXPECT(condition) if (line == 0 .and. .not. (condition)) line = __LINE__

function check_fortran(managed) result(line) bind(c)
    use, intrinsic :: iso_c_binding
    use asyncfill
    implicit none
    type(c_ptr), value :: managed
    integer(c_int) :: line

    interface
        subroutine device_wait() bind(c)
        end subroutine
    end interface

    line = 0
    call check_sections()
    call check_high_rank()
    call check_kinds()
    call check_lower_bounds()
    call check_the_rest()

contains

    subroutine finish(status)
        integer, intent(in) :: status
        EXPECT(status == 0)
        call device_wait()
    end subroutine

    subroutine check_sections()
        integer, pointer :: a(:, :, :, :)
        integer :: b(7, 6, 5, 4)
        call c_f_pointer(managed, a, shape(b))
#define MIRROR(section, v) b section = v; call finish(asyncfill_fill(a section, v)); EXPECT(all(a == b))
        MIRROR((:, :, :, :), 1)
        MIRROR((2:6, 2:5, 2:4, 2:3), 2)
        MIRROR((1:7:3, 1:6:2, 1:5:2, 1:4:3), 3)
        MIRROR((7:1:-2, 3, 5:1:-1, :), 4)
        MIRROR((4, :, 2, 3), 5)
        MIRROR((1, 2, 3, 4), 6)
        MIRROR((3:2, :, :, :), 7)
        MIRROR((:, :, 2:2, 1:3:2), 8)
    end subroutine

    subroutine check_high_rank()
        integer(1), pointer :: a(:, :, :, :, :, :, :, :, :, :, :, :, :, :, :)
        integer(1) :: b(3, 1, 2, 1, 3, 1, 2, 1, 3, 1, 2, 1, 3, 2, 3)
        call c_f_pointer(managed, a, shape(b))
        a = 0
        b = 0
        MIRROR((::2, :, :, :, 2:, :, :, :, ::2, :, :, :, :2, :, 3:1:-2), 9_1)
    end subroutine

#define CHECK_KIND(element, v, equals) block; element, pointer :: a(:); call c_f_pointer(managed, a, [9]); a = transfer([(0_8, i = 1, 4)], v); call finish(asyncfill_fill(a(1::2), v)); EXPECT(all(a(1::2) equals v) .and. .not. any(a(2::2) equals v)); end block

    subroutine check_kinds()
        integer :: i
        CHECK_KIND(integer(2), -2_2, ==)
        CHECK_KIND(integer(8), huge(1_8), ==)
        CHECK_KIND(real(4), 1.5, ==)
        CHECK_KIND(real(8), -2.5d0, ==)
        CHECK_KIND(complex(4), (1.0, 2.0), ==)
        CHECK_KIND(complex(8), (3d0, 4d0), ==)
        CHECK_KIND(logical(1), .true._1, .eqv.)
        CHECK_KIND(logical(4), .true., .eqv.)
        CHECK_KIND(logical(8), .true._8, .eqv.)
#ifdef __GFC_INT_16__
        CHECK_KIND(integer(16), -3_16, ==)
#endif
#ifdef __GFC_REAL_10__
        CHECK_KIND(complex(10), (1.0_10, 0.1_10), ==)
#endif
#ifdef __GFC_REAL_16__
        CHECK_KIND(real(16), 0.1_16, ==)
#endif
    end subroutine

    subroutine check_lower_bounds()
        real(8), pointer :: a(:), shifted(:, :)
        call c_f_pointer(managed, a, [24])
        a = 1
        shifted(-2:3, 0:3) => a
        call finish(asyncfill_fill(shifted(-1:0, 1:), -0d0))
        EXPECT(count(a == 0) == 6 .and. sign(1d0, shifted(0, 3)) < 0)
    end subroutine

    subroutine check_the_rest()
        real, pointer :: a(:)
        integer :: status
        call c_f_pointer(managed, a, [100000000])
        call finish(asyncfill_fill(a(:10), 2.0, 0_c_intptr_t))
        EXPECT(all(a(:10) == 2))
        status = asyncfill_fill(a, 3.0, asyncfill_stream_current)
        EXPECT(status == 1)
        EXPECT(index(asyncfill_error_get(), "leaves its allocation") > 0)
        EXPECT(asyncfill_stream_get() == 0)
        EXPECT(asyncfill_version_get() >= 100)
    end subroutine

end function
